apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/component: indexer
    app.kubernetes.io/instance: base
    app.kubernetes.io/managed-by: chainindexer
    app.kubernetes.io/name: chainindexer
  name: base-indexer
  namespace: prod
  ownerReferences:
  - apiVersion: chainindexer.dev/v1alpha1
    controller: true
    kind: ChainIndexer
    name: base
    uid: resource-uid
spec:
  replicas: 2
  revisionHistoryLimit: 0
  selector:
    matchLabels:
      app.kubernetes.io/component: indexer
      app.kubernetes.io/instance: base
      app.kubernetes.io/managed-by: chainindexer
      app.kubernetes.io/name: chainindexer
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      annotations:
        chainindexer.dev/revision: fc5117a6743d74f8
      labels:
        app.kubernetes.io/component: indexer
        app.kubernetes.io/instance: base
        app.kubernetes.io/managed-by: chainindexer
        app.kubernetes.io/name: chainindexer
    spec:
      automountServiceAccountToken: false
      containers:
      - args:
        - run
        - --supervised
        - -f
        - /etc/chainindexer
        - --listen
        - :8080
        - --metrics-listen
        - :9090
        env:
        - name: GOMEMLIMIT
          value: "966367638"
        image: localhost/chainindexer:dev
        imagePullPolicy: IfNotPresent
        lifecycle:
          preStop:
            sleep:
              seconds: 2
        livenessProbe:
          failureThreshold: 6
          httpGet:
            path: /healthz
            port: http
          periodSeconds: 10
          timeoutSeconds: 5
        name: indexer
        ports:
        - containerPort: 8080
          name: http
          protocol: TCP
        - containerPort: 9090
          name: metrics
          protocol: TCP
        readinessProbe:
          httpGet:
            path: /readyz
            port: http
          periodSeconds: 2
          timeoutSeconds: 5
        resources:
          limits:
            memory: 1Gi
          requests:
            memory: 256Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /etc/chainindexer
          name: config
          readOnly: true
      enableServiceLinks: false
      imagePullSecrets:
      - name: registry
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            app.kubernetes.io/component: indexer
            app.kubernetes.io/instance: base
            app.kubernetes.io/managed-by: chainindexer
            app.kubernetes.io/name: chainindexer
        matchLabelKeys:
        - pod-template-hash
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
      - labelSelector:
          matchLabels:
            app.kubernetes.io/component: indexer
            app.kubernetes.io/instance: base
            app.kubernetes.io/managed-by: chainindexer
            app.kubernetes.io/name: chainindexer
        matchLabelKeys:
        - pod-template-hash
        maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
      volumes:
      - name: config
        projected:
          sources:
          - secret:
              items:
              - key: manifest.yaml
                path: manifest.yaml
              name: base-indexer-8e06173053dd513c
          - secret:
              items:
              - key: token.json
                path: configmaps/abis/token.json
              name: base-indexer-8e06173053dd513c-0
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/component: indexer
    app.kubernetes.io/instance: base
    app.kubernetes.io/managed-by: chainindexer
    app.kubernetes.io/name: chainindexer
  name: base-indexer
  namespace: prod
  ownerReferences:
  - apiVersion: chainindexer.dev/v1alpha1
    controller: true
    kind: ChainIndexer
    name: base
    uid: resource-uid
spec:
  ports:
  - name: http
    port: 8080
    protocol: TCP
    targetPort: http
  - name: metrics
    port: 9090
    protocol: TCP
    targetPort: metrics
  selector:
    app.kubernetes.io/component: indexer
    app.kubernetes.io/instance: base
    app.kubernetes.io/managed-by: chainindexer
    app.kubernetes.io/name: chainindexer
  type: ClusterIP
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  labels:
    app.kubernetes.io/component: indexer
    app.kubernetes.io/instance: base
    app.kubernetes.io/managed-by: chainindexer
    app.kubernetes.io/name: chainindexer
  name: base-indexer
  namespace: prod
  ownerReferences:
  - apiVersion: chainindexer.dev/v1alpha1
    controller: true
    kind: ChainIndexer
    name: base
    uid: resource-uid
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/component: indexer
      app.kubernetes.io/instance: base
      app.kubernetes.io/managed-by: chainindexer
      app.kubernetes.io/name: chainindexer
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: batch/v1
kind: Job
metadata:
  labels:
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: base
    app.kubernetes.io/managed-by: chainindexer
    app.kubernetes.io/name: chainindexer
  name: base-backfill
  namespace: prod
  ownerReferences:
  - apiVersion: chainindexer.dev/v1alpha1
    controller: true
    kind: ChainIndexer
    name: base
    uid: resource-uid
spec:
  backoffLimit: 2147483647
  parallelism: 3
  template:
    metadata:
      annotations:
        chainindexer.dev/revision: 42a8330a14f8c0cb
      labels:
        app.kubernetes.io/component: worker
        app.kubernetes.io/instance: base
        app.kubernetes.io/managed-by: chainindexer
        app.kubernetes.io/name: chainindexer
    spec:
      automountServiceAccountToken: false
      containers:
      - args:
        - run
        - --supervised
        - -f
        - /etc/chainindexer
        - --listen
        - :8080
        - --metrics-listen
        - :9090
        - --worker
        env:
        - name: GOMEMLIMIT
          value: "966367638"
        image: localhost/chainindexer:dev
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 6
          httpGet:
            path: /healthz
            port: http
          periodSeconds: 10
          timeoutSeconds: 5
        name: indexer
        ports:
        - containerPort: 8080
          name: http
          protocol: TCP
        - containerPort: 9090
          name: metrics
          protocol: TCP
        resources:
          limits:
            memory: 1Gi
          requests:
            memory: 256Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /etc/chainindexer
          name: config
          readOnly: true
      enableServiceLinks: false
      imagePullSecrets:
      - name: registry
      restartPolicy: OnFailure
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      volumes:
      - name: config
        projected:
          sources:
          - secret:
              items:
              - key: manifest.yaml
                path: manifest.yaml
              name: base-indexer-8e06173053dd513c
          - secret:
              items:
              - key: token.json
                path: configmaps/abis/token.json
              name: base-indexer-8e06173053dd513c-0
  ttlSecondsAfterFinished: 600
---
apiVersion: chainindexer.dev/v1alpha1
kind: ChainIndexer
metadata:
  name: base
  namespace: prod
spec:
  backfill:
    concurrency: 64
    workers: 3
  chainId: 8453
  contracts:
  - abi:
      configMapKeyRef:
        key: token.json
        name: abis
    allAddresses: true
    name: token
  endpoints:
  - name: passed
    urlFrom:
      secretKeyRef:
        key: url
        name: passed
---
apiVersion: v1
data:
  url: aHR0cHM6Ly9iLmV4YW1wbGU=
kind: Secret
metadata:
  name: passed
