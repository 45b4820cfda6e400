{{- $name := include "cascade.clusterName" . }}
{{- $impersonate := .Values.rbac.impersonate }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "cascade.metadata" . | nindent 2 }}
---
# Cascade reads as itself and writes only as its callers.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "cascade.labels" . | nindent 4 }}
rules:
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: [get, list, watch]
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  {{- range $impersonate.extras }}
  - apiGroups: [authentication.k8s.io]
    resources: [{{ printf "userextras/%s" . | quote }}]
    verbs: [impersonate]
  {{- end }}
  {{- range $resource := list "users" "groups" }}
  - apiGroups: [""]
    resources: [{{ $resource }}]
    verbs: [impersonate]
    {{- with get $impersonate $resource }}
    resourceNames: {{ toJson . }}
    {{- end }}
  {{- end }}
  {{- if not $impersonate.serviceAccountNamespaces }}
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [impersonate]
  {{- end }}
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
{{- range $impersonate.serviceAccountNamespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ quote . }}
  labels:
    {{- include "cascade.labels" $ | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [impersonate]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ quote . }}
  labels:
    {{- include "cascade.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  {{- include "cascade.subjects" $ | nindent 2 }}
{{- end }}
