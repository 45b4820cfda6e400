{{- /* The keys are not rendered: `helm template` cannot see the present ones, and would replace them at each sync. */}}
{{- if not .Values.keys.secretName }}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "cascade.metadata" . | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "cascade.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ include "cascade.name" . }}}
subjects:
  {{- include "cascade.subjects" . | nindent 2 }}
{{- end }}
