apiVersion: apps/v1
kind: Deployment
metadata:
  name: newsalign-page
spec:
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/name: newsalign-page }
  template:
    metadata:
      labels: { app.kubernetes.io/name: newsalign-page }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # their variables would begin with NEWSALIGN_, as settings do
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: page
          image: newsalign
          args: [serve]
          envFrom:
            - configMapRef: { name: newsalign }
            - secretRef: { name: newsalign, optional: true }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          ports:
            - { name: http, containerPort: 8080 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            failureThreshold: 720 # readers keep the page for the first hour of an outage of Kafka
            timeoutSeconds: 5
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { cpu: "1", memory: 512Mi }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: tmp # holds the page's copy of the results
          emptyDir: { sizeLimit: 10Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: newsalign-page
spec:
  selector: { app.kubernetes.io/name: newsalign-page }
  ports:
    - { name: http, port: 80, targetPort: http }
