# For `cascade serve --policy`. docs/policy.md lists what a rule can read.
# Here, production is every namespace labelled environment=production.
rules:
  - name: production-needs-a-ticket
    when: request.labels[?"ticket"].orValue("") == ""
    objects: &production >-
      object.fate in ["Delete", "Orphan"] &&
      object.namespaceLabels[?"environment"].orValue("") == "production"
    effect: Deny
    message: A deletion in production needs a ticket label, such as ticket=OPS-142

  - name: production-needs-an-approver
    objects: *production
    effect: RequireApproval
    message: A deletion in production needs a second person

  - name: at-most-500-objects
    when: plan.summary.delete > 500
    effect: Deny
    message: One request may delete at most 500 objects
