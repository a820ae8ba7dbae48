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
  replicas: 1
  revisionHistoryLimit: 2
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
        chainindexer.dev/config-digest: b78868faf3e909f1d0d67acfba891294eb89cd9c6939b55ca28585b3d4043c21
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
      volumes:
      - name: config
        projected:
          sources:
          - secret:
              items:
              - key: manifest.yaml
                path: manifest.yaml
              name: base-indexer
          - configMap:
              items:
              - key: token.json
                path: configmaps/abis/token.json
              name: abis
---
apiVersion: chainindexer.dev/v1alpha1
kind: ChainIndexer
metadata:
  name: base
  namespace: prod
spec:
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
