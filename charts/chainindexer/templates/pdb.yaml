{{- if and .Values.podDisruptionBudget.enabled (gt (int .Values.replicas) 1) }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "chainindexer.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "chainindexer.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "chainindexer.selector" . | nindent 6 }}
{{- end }}
