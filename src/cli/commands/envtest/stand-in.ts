// How the stand-in for kube-apiserver learns from the stand-in for etcd where to keep its objects.

/** The stand-in for etcd answers this path with a `LentStorage`. A real etcd answers 404. */
export const STORAGE_PATH = "/kubevouch/storage";

export interface LentStorage {
  readonly dataDir: string;
  readonly unsafeNoFsync: boolean;
}
