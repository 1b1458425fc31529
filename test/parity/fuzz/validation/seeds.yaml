# Valid objects that between them use most fields of the everyday kinds. A status is used for updates of the status.
apiVersion: v1
kind: Pod
metadata: { labels: { app: web } }
spec:
  initContainers:
    - { name: init, image: app }
    - { name: sidecar, image: app, restartPolicy: Always, startupProbe: { grpc: { port: 9000 } } }
  containers:
    - name: app
      image: app
      ports: [{ name: http, containerPort: 80, hostPort: 8080 }, { name: dns, containerPort: 53, protocol: UDP }]
      env:
        - { name: A, value: b }
        - { name: B, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
        - { name: C, valueFrom: { resourceFieldRef: { resource: limits.cpu, divisor: 1m } } }
        - { name: D, valueFrom: { secretKeyRef: { name: web, key: a } } }
        - { name: E, valueFrom: { configMapKeyRef: { name: web, key: a } } }
      envFrom: [{ prefix: A_, configMapRef: { name: web } }, { secretRef: { name: web } }]
      resources:
        requests: { cpu: 100m, memory: 64Mi }
        limits: { cpu: "1", memory: 1Gi, example.com/gpu: "1", hugepages-2Mi: 4Mi }
        claims: [{ name: gpu }]
      resizePolicy: [{ resourceName: cpu, restartPolicy: NotRequired }]
      livenessProbe:
        { httpGet: { path: /, port: http, httpHeaders: [{ name: X-A, value: b }] }, terminationGracePeriodSeconds: 5 }
      readinessProbe: { tcpSocket: { port: 80 }, successThreshold: 2 }
      startupProbe: { exec: { command: ["true"] } }
      lifecycle: { postStart: { httpGet: { port: 80 } }, preStop: { sleep: { seconds: 5 } } }
  resourceClaims: [{ name: gpu, resourceClaimTemplateName: gpu }]
status:
  phase: Running
  podIP: 192.0.2.1
  podIPs: [{ ip: 192.0.2.1 }]
  hostIP: 192.0.2.2
  hostIPs: [{ ip: 192.0.2.2 }]
  conditions: [{ type: Ready, status: "True" }]
  containerStatuses: [{ name: app, image: app, imageID: a, ready: true, restartCount: 0, state: { running: {} } }]
---
apiVersion: v1
kind: Pod
metadata: { labels: { app: web } }
spec:
  containers:
    - name: app
      image: app
      volumeMounts:
        - { name: data, mountPath: /data, subPath: a }
        - { name: host, mountPath: /host, readOnly: true, recursiveReadOnly: Enabled }
        - { name: secret, mountPath: /secret, subPathExpr: $(A), mountPropagation: HostToContainer }
      volumeDevices: [{ name: claim, devicePath: /dev/x }]
  volumes:
    - { name: data, emptyDir: { sizeLimit: 1Gi } }
    - { name: host, hostPath: { path: /var/log, type: Directory } }
    - { name: secret, secret: { secretName: web, defaultMode: 256, items: [{ key: a, path: a, mode: 256 }] } }
    - { name: config, configMap: { name: web, items: [{ key: a, path: a/b }] } }
    - { name: claim, persistentVolumeClaim: { claimName: web } }
    - { name: nfs, nfs: { server: nfs.example.com, path: /a } }
    - { name: csi, csi: { driver: csi.example.com, nodePublishSecretRef: { name: web } } }
    - name: info
      downwardAPI:
        items:
          - { path: labels, fieldRef: { fieldPath: metadata.labels } }
          - { path: memory, resourceFieldRef: { containerName: app, resource: limits.memory, divisor: 1Mi } }
    - name: all
      projected:
        sources:
          - serviceAccountToken: { path: token, expirationSeconds: 3600 }
          - secret: { name: web, items: [{ key: a, path: a }] }
          - configMap: { name: web, items: [{ key: a, path: b }] }
          - downwardAPI: { items: [{ path: c, fieldRef: { fieldPath: metadata.name } }] }
    - name: scratch
      ephemeral:
        { volumeClaimTemplate: { spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } } } }
  serviceAccountName: web
---
apiVersion: v1
kind: Pod
metadata: { labels: { app: web } }
spec:
  containers: [{ name: app, image: app }]
  nodeSelector: { tier: a }
  schedulingGates: [{ name: example.com/a }]
  readinessGates: [{ conditionType: example.com/a }]
  tolerations:
    - { key: a, operator: Equal, value: b, effect: NoSchedule }
    - { operator: Exists, effect: NoExecute, tolerationSeconds: 5 }
  topologySpreadConstraints:
    - {
        maxSkew: 1,
        minDomains: 2,
        topologyKey: zone,
        whenUnsatisfiable: DoNotSchedule,
        labelSelector: { matchLabels: { app: web } },
        matchLabelKeys: [tier],
      }
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions: [{ key: a, operator: In, values: [b] }, { key: b, operator: Gt, values: ["1"] }]
            matchFields: [{ key: metadata.name, operator: In, values: [node] }]
      preferredDuringSchedulingIgnoredDuringExecution:
        - { weight: 1, preference: { matchExpressions: [{ key: a, operator: Exists }] } }
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - { topologyKey: zone, namespaces: [web], labelSelector: { matchLabels: { app: web } }, matchLabelKeys: [tier] }
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - {
            weight: 100,
            podAffinityTerm:
              { topologyKey: zone, labelSelector: { matchExpressions: [{ key: app, operator: In, values: [web] }] } },
          }
---
apiVersion: v1
kind: Pod
metadata: { labels: { app: web } }
spec:
  containers:
    - name: app
      image: app
      resources: { requests: { cpu: 100m } }
      securityContext:
        runAsUser: 1000
        allowPrivilegeEscalation: false
        capabilities: { drop: [ALL], add: [NET_ADMIN] }
        seccompProfile: { type: Localhost, localhostProfile: a }
        appArmorProfile: { type: Localhost, localhostProfile: a }
  securityContext:
    runAsGroup: 1000
    fsGroup: 1000
    supplementalGroups: [1]
    sysctls: [{ name: net.core.somaxconn, value: "1024" }]
    seccompProfile: { type: RuntimeDefault }
  resources: { requests: { cpu: "1" }, limits: { cpu: "2", memory: 1Gi } }
  os: { name: linux }
  hostname: web
  subdomain: web
  hostAliases: [{ ip: 192.0.2.1, hostnames: [a.example.com] }]
  dnsPolicy: None
  dnsConfig: { nameservers: [192.0.2.1], searches: [example.com], options: [{ name: ndots, value: "2" }] }
  imagePullSecrets: [{ name: web }]
  activeDeadlineSeconds: 600
status: { phase: Pending, nominatedNodeName: node }
---
apiVersion: v1
kind: Pod
spec:
  hostNetwork: true
  hostPID: true
  containers: [{ name: app, image: app, ports: [{ containerPort: 80 }], securityContext: { privileged: true } }]
---
apiVersion: v1
kind: Service
spec:
  {
    selector: { app: web },
    ports: [{ name: http, port: 80, targetPort: http }, { name: dns, port: 53, protocol: UDP }],
    externalIPs: [192.0.2.1],
  }
---
apiVersion: v1
kind: Service
spec: { clusterIP: None, selector: { app: web } }
---
apiVersion: v1
kind: Service
spec: { type: ExternalName, externalName: a.example.com }
---
apiVersion: v1
kind: Service
spec:
  type: NodePort
  ports: [{ port: 80, nodePort: 30080 }]
  sessionAffinity: ClientIP
  sessionAffinityConfig: { clientIP: { timeoutSeconds: 60 } }
---
apiVersion: v1
kind: Service
spec:
  {
    type: LoadBalancer,
    ports: [{ port: 443 }],
    externalTrafficPolicy: Local,
    loadBalancerSourceRanges: [10.0.0.0/8],
    loadBalancerClass: example.com/a,
  }
status: { loadBalancer: { ingress: [{ ip: 192.0.2.1, ipMode: VIP }, { hostname: a.example.com }] } }
---
apiVersion: v1
kind: ReplicationController
spec:
  replicas: 2
  selector: { app: web }
  template: { metadata: { labels: { app: web } }, spec: { containers: [{ name: app, image: app }] } }
status: { replicas: 2, fullyLabeledReplicas: 2, readyReplicas: 2, availableReplicas: 1, observedGeneration: 1 }
---
apiVersion: apps/v1
kind: ReplicaSet
spec:
  selector: { matchExpressions: [{ key: app, operator: In, values: [web] }] }
  template: { metadata: { labels: { app: web } }, spec: { containers: [{ name: app, image: app }] } }
status: { replicas: 2, fullyLabeledReplicas: 2, readyReplicas: 2, availableReplicas: 1, observedGeneration: 1 }
---
apiVersion: apps/v1
kind: Deployment
spec:
  minReadySeconds: 10
  progressDeadlineSeconds: 100
  strategy: { type: RollingUpdate, rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } }
  selector: { matchLabels: { app: web } }
  template: { metadata: { labels: { app: web } }, spec: { containers: [{ name: app, image: app }] } }
status: { replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 1, collisionCount: 1 }
---
apiVersion: apps/v1
kind: DaemonSet
spec:
  updateStrategy: { type: RollingUpdate, rollingUpdate: { maxSurge: 10%, maxUnavailable: 0 } }
  selector: { matchLabels: { app: web } }
  template: { metadata: { labels: { app: web } }, spec: { containers: [{ name: app, image: app }] } }
status: { currentNumberScheduled: 1, desiredNumberScheduled: 1, numberMisscheduled: 0, numberReady: 1 }
---
apiVersion: apps/v1
kind: StatefulSet
spec:
  serviceName: web
  ordinals: { start: 1 }
  updateStrategy: { type: RollingUpdate, rollingUpdate: { partition: 1 } }
  persistentVolumeClaimRetentionPolicy: { whenDeleted: Delete }
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec: { containers: [{ name: app, image: app, volumeMounts: [{ name: data, mountPath: /data }] }] }
  volumeClaimTemplates:
    - { metadata: { name: data }, spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } } }
status: { replicas: 2, currentReplicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 1 }
---
apiVersion: batch/v1
kind: Job
spec:
  completionMode: Indexed
  completions: 3
  parallelism: 3
  backoffLimitPerIndex: 1
  maxFailedIndexes: 2
  successPolicy: { rules: [{ succeededIndexes: 0-1, succeededCount: 1 }] }
  podFailurePolicy:
    rules:
      - { action: FailIndex, onExitCodes: { containerName: app, operator: In, values: [1, 42] } }
      - { action: Ignore, onPodConditions: [{ type: DisruptionTarget }] }
  template: { spec: { restartPolicy: Never, containers: [{ name: app, image: app }] } }
status:
  {
    active: 1,
    ready: 1,
    succeeded: 1,
    completedIndexes: "0",
    failedIndexes: "1",
    startTime: "2025-01-01T00:00:00Z",
    uncountedTerminatedPods: { failed: [a] },
  }
---
apiVersion: batch/v1
kind: Job
spec:
  suspend: true
  manualSelector: true
  selector: { matchLabels: { app: web } }
  template:
    { metadata: { labels: { app: web } }, spec: { restartPolicy: OnFailure, containers: [{ name: app, image: app }] } }
status: { conditions: [{ type: Suspended, status: "True" }] }
---
apiVersion: batch/v1
kind: Job
spec:
  activeDeadlineSeconds: 60
  ttlSecondsAfterFinished: 60
  template: { spec: { restartPolicy: Never, containers: [{ name: app, image: app }] } }
status:
  succeeded: 1
  startTime: "2025-01-01T00:00:00Z"
  completionTime: "2025-01-02T00:00:00Z"
  conditions: [{ type: SuccessCriteriaMet, status: "True" }, { type: Complete, status: "True" }]
---
apiVersion: batch/v1
kind: CronJob
spec:
  schedule: "*/5 * * * *"
  timeZone: Europe/Berlin
  startingDeadlineSeconds: 60
  jobTemplate: { spec: { template: { spec: { restartPolicy: Never, containers: [{ name: app, image: app }] } } } }
status: { lastScheduleTime: "2025-01-01T00:00:00Z" }
---
apiVersion: networking.k8s.io/v1
kind: Ingress
spec:
  ingressClassName: web
  tls: [{ hosts: [a.example.com], secretName: web }]
  rules:
    - host: a.example.com
      http:
        paths:
          - { path: /, pathType: Prefix, backend: { service: { name: web, port: { number: 80 } } } }
          - {
              path: /a,
              pathType: ImplementationSpecific,
              backend: { resource: { apiGroup: example.com, kind: Bucket, name: a } },
            }
status:
  { loadBalancer: { ingress: [{ ip: 192.0.2.1, ports: [{ port: 80, protocol: TCP }] }, { hostname: a.example.com }] } }
---
apiVersion: networking.k8s.io/v1
kind: Ingress
spec: { defaultBackend: { service: { name: web, port: { name: http } } } }
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
spec:
  {
    controller: example.com/a,
    parameters: { apiGroup: example.com, kind: Settings, name: a, scope: Namespace, namespace: web },
  }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
spec:
  podSelector: { matchLabels: { app: web } }
  policyTypes: [Ingress, Egress]
  ingress:
    - from: [{ podSelector: {}, namespaceSelector: { matchExpressions: [{ key: tier, operator: Exists }] } }]
      ports: [{ port: http }]
  egress:
    - to: [{ ipBlock: { cidr: 10.0.0.0/8, except: [10.1.0.0/16] } }, { ipBlock: { cidr: "2001:db8::/32" } }]
      ports: [{ protocol: UDP, port: 53, endPort: 80 }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
spec: { maxUnavailable: 25%, selector: { matchLabels: { app: web } }, unhealthyPodEvictionPolicy: AlwaysAllow }
status:
  currentHealthy: 1
  desiredHealthy: 1
  disruptionsAllowed: 0
  expectedPods: 1
  conditions:
    [
      {
        type: DisruptionAllowed,
        status: "False",
        reason: InsufficientPods,
        message: "",
        lastTransitionTime: "2025-01-01T00:00:00Z",
      },
    ]
