{{- if .Values.serviceMonitor.enabled }}
{{- $labels := include "chainindexer.labelsWith" (list . .Values.serviceMonitor.labels) }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "chainindexer.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  namespaceSelector:
    matchNames: [{{ .Release.Namespace | quote }}]
  selector:
    matchLabels: {{- include "chainindexer.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .Values.serviceMonitor.interval }}
      # A series about a resource keeps that resource's namespace.
      honorLabels: true
      relabelings:
        - {action: replace, targetLabel: job, replacement: chainindexer-operator}
{{- /* Workers belong to no Service. */}}
{{- range $component, $kind := dict "indexer" "ServiceMonitor" "worker" "PodMonitor" }}
---
apiVersion: monitoring.coreos.com/v1
kind: {{ $kind }}
metadata:
  name: {{ include "chainindexer.fullname" $ }}-{{ $component }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  namespaceSelector:
    {{- with $.Values.watchNamespaces }}
    matchNames: {{ toJson . }}
    {{- else }}
    any: true
    {{- end }}
  selector:
    matchLabels:
      app.kubernetes.io/name: chainindexer
      app.kubernetes.io/component: {{ $component }}
  {{ ternary "podMetricsEndpoints" "endpoints" (eq $kind "PodMonitor") }}:
    - port: metrics
      interval: {{ $.Values.serviceMonitor.interval }}
      relabelings:
        - {action: replace, targetLabel: job, replacement: chainindexer-{{ $component }}}
        - {action: replace, targetLabel: chainindexer, sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_instance]}
        # The Prometheus Operator puts the port's name in this label, which would push aside the JSON-RPC endpoint's.
        - {action: labeldrop, regex: endpoint}
{{- end }}
{{- end }}
