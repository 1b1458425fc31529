import { expect, test } from "vitest";
import { findPathExposures } from "../../../src/analysis/reach/host-paths.ts";

/** The widest thing that the path gives. */
const widest = (path, writable) => findPathExposures(path, writable)[0];

test.each([
  ["/", "root", "root"],
  ["//./", "root", "root"],
  ["/tmp/../etc/", "root", "root"],
  ["/var", "root", "root"],
  ["/var/run", "root", "root"],
  ["/var/run/docker.sock", "root", "root"],
  ["/run//containerd/./containerd.sock", "root", "root"],
  ["/var/run/crio", "root", "root"],
  ["/home/ann", "root", "root"],
  ["/root/.ssh/id_rsa", "root", "root"],
  ["/proc", "root", "root"],
  ["/proc/42/root/etc", "root", "root"],
  ["/dev", "root", "root"],
  ["/dev/nvme0n1", "root", "root"],
  ["C:\\", "root", "root"],
  ["\\\\.\\pipe\\containerd-containerd", "root", "root"],
  ["/proc/sys/kernel", undefined, "root"],
  ["/sys", undefined, "root"],
  ["/lib/modules", undefined, "root"],
  ["/etc/cron.d/job", undefined, "root"],
  ["/etc/kubernetes/manifests", undefined, "root"],
  ["/var/lib/docker/containers", undefined, "root"],
  ["/etc/kubernetes", "control-plane", "root"],
  ["/etc/kubernetes/pki", "control-plane", "control-plane"],
  ["/var/lib/etcd/member", "control-plane", "control-plane"],
  ["/var/lib/kubelet", "credential", "root"],
  ["/var/lib/kubelet/pki/kubelet-client-current.pem", "credential", "credential"],
  ["/var/lib/kubelet/pods", "pods", "pods"],
  ["c:\\var\\lib\\Kubelet\\pods", "pods", "pods"],
  ["/var/log", undefined, "pod-logs"],
  ["/var/log/app", undefined, "node-logs"],
])("%s gives %s when read-only, and %s when writable", (path, readOnly, writable) => {
  expect([widest(path, false), widest(path, true)]).toEqual([readOnly, writable]);
});

test.each([
  ..."/etc/localtime /etc/machine-id /etc/kubernetes/pki/ca.crt /usr/share/zoneinfo /etcetera /data /tmp".split(" "),
  ..."/var/lib/kubelet/device-plugins /var/lib/kubelet-data /var/logs /run/xtables.lock /dev/null /dev/shm".split(" "),
  ..."/proc/stat /home/ann/data /etc/../data".split(" "),
])("%s gives nothing", (path) => {
  expect(findPathExposures(path, true)).toEqual([]);
});
