// These modules are required for the manifests in them, which the tests install. None of their code is built.
module github.com/cascade/cascade/deploy/sandbox/applications

go 1.26

require (
	github.com/argoproj/argo-cd/v3 v3.3.19
	k8s.io/ingress-nginx v0.0.0-20240708192948-52c50467d67d
	k8s.io/kubernetes v1.34.3
)
