{{- if not (or .Values.postgres.secretName .Values.persistence.claimName) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "cascade.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  {{- include "cascade.kept" . | nindent 2 }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.persistence.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ .Values.persistence.size | quote }}
{{- end }}
