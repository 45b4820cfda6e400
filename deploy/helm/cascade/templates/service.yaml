apiVersion: v1
kind: Service
metadata:
  {{- include "cascade.metadata" . | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "cascade.selector" . | nindent 4 }}
  ports:
    - name: {{ ternary "http" "https" (empty .Values.tls.secretName) }}
      port: {{ .Values.service.port }}
      targetPort: api
