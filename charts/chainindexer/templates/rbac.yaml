{{- /* Takes root, name, file and namespace, and grants the file's rules there, or everywhere if it is empty. */}}
{{- define "chainindexer.grant" }}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- $metadata := dict "name" .name "labels" (include "chainindexer.labels" .root | fromYaml) }}
{{- with .namespace }}{{ $_ := set $metadata "namespace" . }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- (.root.Files.Get .file | fromYaml).rules | toYaml | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "chainindexer.name" .root }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end }}

{{- $name := include "chainindexer.name" . }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "chainindexer.labels" . | nindent 4 }}
{{- include "chainindexer.grant" (dict "root" . "name" (print $name "-lease") "file" "files/leader_election_role.yaml" "namespace" .Release.Namespace) }}
{{- range .Values.watchNamespaces | default (list "") }}
{{- include "chainindexer.grant" (dict "root" $ "name" $name "file" "files/role.yaml" "namespace" .) }}
{{- end }}
