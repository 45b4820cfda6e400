operators:
  - name: cert-manager
    pods: app.kubernetes.io/name=cert-manager
    tested: true
    kinds:
      - kind: Certificate.cert-manager.io
        localReferences:
          - {field: spec.issuerRef, kind: Issuer.cert-manager.io}
          - {field: spec.issuerRef, kind: ClusterIssuer.cert-manager.io, when: 'self.spec.issuerRef.?kind.orValue("") == "ClusterIssuer"'}
          - {field: spec.keystores.jks.passwordSecretRef, kind: Secret}
          - {field: spec.keystores.pkcs12.passwordSecretRef, kind: Secret}
        # With --enable-certificate-owner-ref the Secret is a dependent, and goes as one.
        makes: &secret [{field: spec.secretName, kind: Secret}]
        keeps: *secret
        restore: {remakes: [CertificateRequest.cert-manager.io]}
      - kind: CertificateRequest.cert-manager.io
        restore: {remakes: [Order.acme.cert-manager.io]}
      - kind: Order.acme.cert-manager.io
        restore: {remakes: ["*"]}
      - kind: Challenge.acme.cert-manager.io
        finalizers: [acme.cert-manager.io/finalizer, finalizer.acme.cert-manager.io]
        restore: {remakes: ["*"]}
      - kind: Issuer.cert-manager.io
        localReferences: &credentials
          - {field: spec.ca.secretName, kind: Secret}
          - {field: spec.acme.privateKeySecretRef.name, kind: Secret}
          - {field: spec.vault.auth.clientCertificate.secretName, kind: Secret}
          - {field: spec.acme.externalAccountBinding.keySecretRef, kind: Secret}
          - {field: spec.acme.solvers.dns01.acmeDNS.accountSecretRef, kind: Secret}
          - {field: spec.acme.solvers.dns01.akamai.accessTokenSecretRef, kind: Secret}
          - {field: spec.acme.solvers.dns01.akamai.clientSecretSecretRef, kind: Secret}
          - {field: spec.acme.solvers.dns01.akamai.clientTokenSecretRef, kind: Secret}
          - {field: spec.acme.solvers.dns01.azureDNS.clientSecretSecretRef, kind: Secret}
          - {field: spec.acme.solvers.dns01.cloudDNS.serviceAccountSecretRef, kind: Secret}
          - {field: spec.acme.solvers.dns01.cloudflare.apiKeySecretRef, kind: Secret}
          - {field: spec.acme.solvers.dns01.cloudflare.apiTokenSecretRef, kind: Secret}
          - {field: spec.acme.solvers.dns01.digitalocean.tokenSecretRef, kind: Secret}
          - {field: spec.acme.solvers.dns01.rfc2136.tsigSecretSecretRef, kind: Secret}
          - {field: spec.acme.solvers.dns01.route53.accessKeyIDSecretRef, kind: Secret}
          - {field: spec.acme.solvers.dns01.route53.auth.kubernetes.serviceAccountRef, kind: ServiceAccount}
          - {field: spec.acme.solvers.dns01.route53.secretAccessKeySecretRef, kind: Secret}
          - {field: spec.vault.auth.appRole.secretRef, kind: Secret}
          - {field: spec.vault.auth.aws.serviceAccountRef, kind: ServiceAccount}
          - {field: spec.vault.auth.kubernetes.secretRef, kind: Secret}
          - {field: spec.vault.auth.kubernetes.serviceAccountRef, kind: ServiceAccount}
          - {field: spec.vault.auth.tokenSecretRef, kind: Secret}
          - {field: spec.vault.caBundleSecretRef, kind: Secret}
          - {field: spec.vault.clientCertSecretRef, kind: Secret}
          - {field: spec.vault.clientKeySecretRef, kind: Secret}
          - {field: spec.venafi.cloud.apiTokenSecretRef, kind: Secret}
          - {field: spec.venafi.ngts.credentialsRef, kind: Secret}
          - {field: spec.venafi.tpp.caBundleSecretRef, kind: Secret}
          - {field: spec.venafi.tpp.credentialsRef, kind: Secret}
      # The namespace is the controller's --cluster-resource-namespace, which its manifests and chart set to its own.
      - {kind: ClusterIssuer.cert-manager.io, defaultNamespace: cert-manager, localReferences: *credentials}
      - kind: Ingress.networking.k8s.io
        restore: {remakes: [Certificate.cert-manager.io]}
      - kind: Gateway.gateway.networking.k8s.io
        restore: {remakes: [Certificate.cert-manager.io]}
      - kind: ListenerSet.gateway.networking.k8s.io
        restore: {remakes: [Certificate.cert-manager.io]}
