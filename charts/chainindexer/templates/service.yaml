apiVersion: v1
kind: Service
metadata:
  name: {{ include "chainindexer.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "chainindexer.labels" . | nindent 4 }}
spec:
  selector: {{- include "chainindexer.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 9090, targetPort: metrics}
