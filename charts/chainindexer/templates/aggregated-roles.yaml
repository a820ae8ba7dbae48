{{- if and .Values.rbac.aggregate (not .Values.watchNamespaces) }}
{{- /* Kubernetes folds view into edit, and edit into admin. */}}
{{- range $role, $verbs := dict "view" "get, list, watch" "edit" "create, update, patch, delete, deletecollection" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "chainindexer.fullname" $ }}-{{ $role }}
  labels: {{- include "chainindexer.labels" $ | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-{{ $role }}: "true"
rules:
  - apiGroups: [chainindexer.dev]
    resources: [chainindexers]
    verbs: [{{ $verbs }}]
{{- end }}
{{- end }}
