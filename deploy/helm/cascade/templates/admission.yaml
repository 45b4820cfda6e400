{{- if .Values.admission.enabled }}
{{- $service := printf "%s-admission" (include "cascade.name" .) }}
{{- $name := printf "%s.%s" $service .Release.Namespace }}
# The server fills in the webhooks: their path and certificate are derived from its keys.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ $name }}
  labels:
    {{- include "cascade.labels" . | nindent 4 }}
    cascade/admission: "true"
  annotations:
    # Without it, AKS rewrites the selectors so that they skip its own namespaces.
    admissions.enforcer/disabled: "true"
---
# Apart from the API's Service, which may be open to the world.
apiVersion: v1
kind: Service
metadata:
  name: {{ $service }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "cascade.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "cascade.selector" . | nindent 4 }}
  ports:
    - {name: https, port: 443, targetPort: admission}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "cascade.labels" . | nindent 4 }}
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [{{ $name }}]
    verbs: [update]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  # A dry-run eviction of this pod, which does not exist, shows whether reviews arrive.
  - apiGroups: [""]
    resources: [pods/eviction]
    resourceNames: [cascade-coverage-probe]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "cascade.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  {{- include "cascade.subjects" . | nindent 2 }}
{{- end }}
