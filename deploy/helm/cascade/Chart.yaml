apiVersion: v2
name: cascade
description: Plans, carries out and records Kubernetes deletions
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.28.0-0"
