{{- define "cascade.name" -}}
{{ ternary .Release.Name (printf "%s-cascade" .Release.Name) (contains "cascade" .Release.Name) }}
{{- end }}

{{/* Cluster-scoped names carry the namespace, so that two releases of one name do not collide. */}}
{{- define "cascade.clusterName" -}}
{{ include "cascade.name" . }}.{{ .Release.Namespace }}
{{- end }}

{{- define "cascade.selector" -}}
app.kubernetes.io/name: cascade
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "cascade.labels" -}}
{{ include "cascade.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The metadata of a namespaced object that bears the release's name. */}}
{{- define "cascade.metadata" -}}
name: {{ include "cascade.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "cascade.labels" . | nindent 2 }}
{{- end }}

{{/* The labels and annotations of the records' volume, which must outlive the release. */}}
{{- define "cascade.kept" -}}
labels:
  {{- include "cascade.labels" . | nindent 2 }}
  cascade/protect: "true"
annotations:
  helm.sh/resource-policy: keep
{{- end }}

{{- define "cascade.keysSecret" -}}
{{ .Values.keys.secretName | default (printf "%s-keys" (include "cascade.name" .)) }}
{{- end }}

{{- define "cascade.subjects" -}}
- kind: ServiceAccount
  name: {{ include "cascade.name" . }}
  namespace: {{ .Release.Namespace | quote }}
{{- end }}

{{- define "cascade.container" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
resources: {{ toJson .Values.resources }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- end }}
