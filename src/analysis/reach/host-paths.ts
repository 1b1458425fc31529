// What a container gets from a folder or file of its node that is mounted into it.

/** What a container has of its node. Each kind of log is a way to root only together with the right to read it. */
export type Exposure = "root" | "control-plane" | "credential" | "pods" | "pod-logs" | "node-logs";

interface SensitivePath {
  /** A `*` stands for any part of one name. */
  readonly path: string;
  readonly exposes: Exposure;
  readonly needsWrite: boolean;
  /** Whether what lies below it exposes the same. What lies above it always does. */
  readonly isTree: boolean;
}

/** In the lists, a path that ends with a slash includes all that lies below it. */
export const SENSITIVE_PATHS: readonly SensitivePath[] = [
  // A socket takes commands on a read-only mount too.
  ...whenRead("root", [
    "/run/containerd/containerd.sock /run/containerd/s/ /run/crio/crio.sock /run/docker.sock /run/docker/containerd/",
    "/run/dockershim.sock /run/cri-dockerd.sock /run/podman/podman.sock /run/k3s/containerd/containerd.sock",
    "/run/k0s/containerd.sock /run/host-containerd/containerd.sock /var/snap/microk8s/common/run/containerd.sock",
    "/run/systemd/private /run/dbus/system_bus_socket /pipe/containerd-containerd /pipe/docker_engine",
  ]),
  // The node's disks and memory, and what logs in to it.
  ...whenRead("root", [
    "/dev/sd* /dev/vd* /dev/xvd* /dev/nvme* /dev/dm-* /dev/md* /dev/mmcblk* /dev/root /dev/mem /dev/kmem",
    "/dev/mapper/ /dev/disk/ /dev/block/ /proc/kcore /proc/1/root/ /etc/shadow /root/.ssh/ /home/*/.ssh/",
  ]),
  // What the kernel, the init system, the kubelet or the runtime runs as root, or is configured by.
  ...whenWritten("root", [
    "/proc/sys/kernel/core_pattern /proc/sys/kernel/modprobe /proc/sys/fs/binfmt_misc/ /sys/kernel/uevent_helper",
    "/sys/fs/cgroup/ /boot/ /usr/bin/ /usr/sbin/ /usr/lib/ /usr/lib64/ /usr/libexec/ /usr/local/bin/ /usr/local/sbin/",
    "/etc/cron*/ /var/spool/cron/ /etc/systemd/ /run/systemd/system/ /etc/init.d/ /etc/rc*/ /etc/profile*/ /etc/ld.so.*/",
    "/etc/passwd /etc/sudoers*/ /etc/pam.d/ /etc/ssh/ /etc/modprobe.d/ /etc/udev/ /etc/logrotate.d/ /etc/default/",
    "/etc/sysconfig/ /root/.bashrc /root/.profile /opt/cni/bin/ /etc/cni/net.d/ /home/kubernetes/bin/ /windows/",
    "/etc/containerd/ /etc/crio/ /etc/docker/ /var/lib/containerd/ /var/lib/containers/ /var/lib/docker/",
    "/etc/kubernetes/manifests/ /etc/kubernetes/kubelet/ /var/lib/kubelet/config.yaml /var/lib/kubelet/kubeadm-flags.env",
    "/var/lib/rancher/*/agent/",
  ]),
  ...whenRead("control-plane", [
    "/etc/kubernetes/pki/*.key /etc/kubernetes/pki/etcd/*.key /etc/kubernetes/ssl/*.key /etc/kubernetes/admin.conf",
    "/etc/kubernetes/super-admin.conf /etc/kubernetes/controller-manager.conf /etc/kubernetes/static-pod-resources/",
    "/var/lib/etcd/ /root/.kube/ /home/*/.kube/ /etc/rancher/*/*.yaml /var/lib/rancher/*/server/ /var/lib/k0s/pki/",
  ]),
  ...whenRead("credential", [
    "/var/lib/kubelet/pki/ /var/lib/kubelet/kubeconfig /etc/kubernetes/kubelet.conf /etc/kubernetes/kubeconfig",
    "/etc/kubernetes/bootstrap-kubelet.conf /etc/kubernetes/certs/*.key /var/lib/rancher/*/agent/*.key",
  ]),
  // The pods' volumes, and their containers' environments and file systems.
  ...whenRead("pods", ["/var/lib/kubelet/pods/ /run/containerd/io.containerd.runtime.*/ /run/containers/"]),
  // The kubelet follows a link that is put in place of a log.
  ...whenWritten("pod-logs", ["/var/log/pods/"]),
  ...whenWritten("node-logs", ["/var/log/"]),
];

function whenRead(exposes: Exposure, lines: readonly string[], needsWrite = false): SensitivePath[] {
  return lines
    .flatMap((line) => line.split(" "))
    .map((path) => ({ path: path.replace(/\/$/, ""), exposes, needsWrite, isTree: path.endsWith("/") }));
}

function whenWritten(exposes: Exposure, lines: readonly string[]): SensitivePath[] {
  return whenRead(exposes, lines, true);
}

const PATTERNS = SENSITIVE_PATHS.map((entry) => ({ ...entry, names: entry.path.split("/").slice(1) }));

export function findPathExposures(path: string, writable: boolean): Exposure[] {
  const names = splitPath(path);
  const matching = PATTERNS.filter(
    (entry) =>
      (writable || !entry.needsWrite) &&
      (entry.isTree || names.length <= entry.names.length) &&
      entry.names.slice(0, names.length).every((pattern, index) => matchesName(pattern, names[index] ?? "")),
  );
  return [...new Set(matching.map(({ exposes }) => exposes))];
}

/** The names along the path that a node would open, past the links that Linux distributions have. */
function splitPath(written: string): string[] {
  const isWindows = /^[a-z]:|\\/i.test(written);
  const slashed = isWindows
    ? written
        .toLowerCase()
        .replace(/^[a-z]:/, "")
        .replaceAll("\\", "/")
    : written;
  const names: string[] = [];
  for (const name of slashed.split("/")) {
    if (name === "..") names.pop();
    else if (name !== "" && name !== ".") names.push(name);
    if (names.length === 2 && names[0] === "var" && names[1] === "run") names.shift();
    if (names.length === 1 && ["bin", "sbin", "lib", "lib64"].includes(names[0] ?? "")) names.unshift("usr");
  }
  // Every process leads to the node's root, as the first does.
  if (names[0] === "proc" && /^\d+$/.test(names[1] ?? "")) names[1] = "1";
  return names;
}

function matchesName(pattern: string, name: string): boolean {
  const [start = "", end] = pattern.split("*");
  return end === undefined ? name === pattern : name.startsWith(start) && name.endsWith(end);
}
