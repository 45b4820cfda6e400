operators:
  - name: the Prometheus operator
    pods: app.kubernetes.io/name in (prometheus-operator, kube-prometheus-stack-prometheus-operator)
    kinds:
      - kind: Prometheus.monitoring.coreos.com
        localReferences: &pod
          - {field: spec.serviceAccountName, kind: ServiceAccount}
          - {field: spec.secrets, kind: Secret}
          - {field: spec.configMaps, kind: ConfigMap}
          - {field: spec.imagePullSecrets, kind: Secret}
          - {field: spec.volumes.secret.secretName, kind: Secret}
          - {field: spec.volumes.persistentVolumeClaim.claimName, kind: PersistentVolumeClaim}
        finalizers: &status [monitoring.coreos.com/status-cleanup]
        references: [{field: spec.alerting.alertmanagers, kind: Service}]
        restore: &generated {remakes: ["*"]}
      - {kind: PrometheusAgent.monitoring.coreos.com, localReferences: *pod, finalizers: *status, restore: *generated}
      - {kind: ThanosRuler.monitoring.coreos.com, localReferences: *pod, finalizers: *status, restore: *generated}
      - {kind: Alertmanager.monitoring.coreos.com, localReferences: *pod, restore: *generated}
      - kind: Alertmanager.monitoring.coreos.com
        localReferences:
          - {field: spec.configSecret, name: "alertmanager-{name}", kind: Secret}
          - {field: spec.alertmanagerConfiguration.name, kind: AlertmanagerConfig.monitoring.coreos.com}
      # The same few structures recur at every depth of every kind.
      - kind: Prometheus.monitoring.coreos.com
        localReferences: &keys
          - {field: spec.**.configMap.name, kind: ConfigMap}
          - {field: spec.**.configMapKeyRef.name, kind: ConfigMap}
          - {field: spec.**.configMapRef.name, kind: ConfigMap}
          - {field: spec.**.accessKey.name, kind: Secret}
          - {field: spec.**.additionalAlertManagerConfigs.name, kind: Secret}
          - {field: spec.**.additionalAlertRelabelConfigs.name, kind: Secret}
          - {field: spec.**.additionalScrapeConfigs.name, kind: Secret}
          - {field: spec.**.alertRelabelConfigs.name, kind: Secret}
          - {field: spec.**.alertmanagersConfig.name, kind: Secret}
          - {field: spec.**.apiKey.name, kind: Secret}
          - {field: spec.**.apiSecret.name, kind: Secret}
          - {field: spec.**.apiURL.name, kind: Secret}
          - {field: spec.**.applicationCredentialSecret.name, kind: Secret}
          - {field: spec.**.applicationSecret.name, kind: Secret}
          - {field: spec.**.authPassword.name, kind: Secret}
          - {field: spec.**.authSecret.name, kind: Secret}
          - {field: spec.**.bearerTokenSecret.name, kind: Secret}
          - {field: spec.**.botToken.name, kind: Secret}
          - {field: spec.**.clientSecret.name, kind: Secret}
          - {field: spec.**.consumerKey.name, kind: Secret}
          - {field: spec.**.credentials.name, kind: Secret}
          - {field: spec.**.keySecret.name, kind: Secret}
          - {field: spec.**.objectStorageConfig.name, kind: Secret}
          - {field: spec.**.opsGenieApiKey.name, kind: Secret}
          - {field: spec.**.opsGenieApiUrl.name, kind: Secret}
          - {field: spec.**.password.name, kind: Secret}
          - {field: spec.**.proxyConnectHeader.*.name, kind: Secret}
          - {field: spec.**.queryConfig.name, kind: Secret}
          - {field: spec.**.routingKey.name, kind: Secret}
          - {field: spec.**.secret.name, kind: Secret}
          - {field: spec.**.secretKey.name, kind: Secret}
          - {field: spec.**.secretKeyRef.name, kind: Secret}
          - {field: spec.**.secretRef.name, kind: Secret}
          - {field: spec.**.serviceKey.name, kind: Secret}
          - {field: spec.**.slackApiUrl.name, kind: Secret}
          - {field: spec.**.token.name, kind: Secret}
          - {field: spec.**.tokenID.name, kind: Secret}
          - {field: spec.**.tokenRef.name, kind: Secret}
          - {field: spec.**.tracingConfig.name, kind: Secret}
          - {field: spec.**.urlSecret.name, kind: Secret}
          - {field: spec.**.userKey.name, kind: Secret}
          - {field: spec.**.username.name, kind: Secret}
          - {field: spec.**.webhookURL.name, kind: Secret}
          - {field: spec.**.webhookUrl.name, kind: Secret}
      - {kind: PrometheusAgent.monitoring.coreos.com, localReferences: *keys}
      - {kind: ThanosRuler.monitoring.coreos.com, localReferences: *keys}
      - {kind: Alertmanager.monitoring.coreos.com, localReferences: *keys}
      - {kind: AlertmanagerConfig.monitoring.coreos.com, localReferences: *keys}
      - {kind: ServiceMonitor.monitoring.coreos.com, localReferences: *keys}
      - {kind: PodMonitor.monitoring.coreos.com, localReferences: *keys}
      - {kind: Probe.monitoring.coreos.com, localReferences: *keys}
      - {kind: ScrapeConfig.monitoring.coreos.com, localReferences: *keys}
