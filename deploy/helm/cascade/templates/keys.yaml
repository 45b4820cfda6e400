{{- if not .Values.keys.secretName }}
{{- $name := include "cascade.keysSecret" . }}
{{- $present := (lookup "v1" "Secret" .Release.Namespace $name).data }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  {{- include "cascade.kept" . | nindent 2 }}
data:
  {{- if $present }}
  {{- toYaml $present | nindent 2 }}
  {{- else }}
  {{- range list "token.key" "ledger.key" "snapshot.key" }}
  {{ . }}: {{ randBytes 32 | b64enc }}
  {{- end }}
  {{- end }}
{{- end }}
