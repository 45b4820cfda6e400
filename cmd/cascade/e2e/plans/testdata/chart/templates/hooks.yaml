# No hook that runs is a Job: without a kubelet, Helm would wait for it for ever.
apiVersion: v1
kind: ServiceAccount
metadata: {name: migrate, annotations: {helm.sh/hook: pre-install}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: migrate, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: migrate, annotations: {helm.sh/hook: pre-install}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: migrate, annotations: {helm.sh/hook: pre-install}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: migrate}
subjects: [{kind: ServiceAccount, name: migrate}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: farewell, annotations: {helm.sh/hook: pre-delete}}
spec:
  template:
    spec: {restartPolicy: Never, containers: [{name: farewell, image: farewell}]}
