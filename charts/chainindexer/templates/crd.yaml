{{- if .Values.crds.enabled }}
{{- $crd := .Files.Get "files/crd.yaml" | fromYaml }}
{{- $_ := set $crd.metadata "labels" (include "chainindexer.labels" . | fromYaml) }}
{{- $_ = set $crd.metadata.annotations "helm.sh/resource-policy" "keep" }}
{{- toYaml $crd }}
{{- end }}
