"""What becomes of each table when a workspace is exported or deleted. A new table needs a line here."""

EXPORTED = {
    *("memories.Memory", "memories.Revision", "memories.Reaction", "memories.Concern", "inbox.Comment"),
    *("teamwork.Ticket", "teamwork.Entry", "teamwork.Link"),
}
NOT_EXPORTED = {
    "It is made again from what is exported.": [
        *(
            "memories.Terms",
            "memories.Vector",
            "memories.Census",
            "memories.Anchor",
            "teamwork.Numbering",
            "memories.SecretScan",
        ),
    ],
    "The next `lore sync` brings it back.": [
        *("memories.Repository", "memories.Entry", "memories.NameAnchor", "memories.BranchWork"),
    ],
    "The next `lore tend` brings it back.": ["memories.Assessment"],
    "It is the audit trail, or what undoes a recent decision.": [
        "memories.Event",
        "memories.Decision",
        "memories.Merge",
        "curation.BulkChange",
    ],
    "It is how people here have arranged their pages.": ["curation.SavedView"],
    "It tells one person here of what is exported.": ["inbox.Notification"],
    "It measures use, under this workspace's rules for retention and privacy.": [
        *("memories.Search", "memories.Hit", "insights.Progress", "insights.Source", "insights.Tally"),
        *("insights.Gap", "insights.Question", "insights.Answer", "teamwork.Run", "teamwork.Holdout"),
        *("teamwork.Pricing", "teamwork.Signal", "teamwork.Stint", "teamwork.Caller"),
    ],
    "It lasts no longer than an agent's session.": [
        *("teamwork.Context", "teamwork.Announcement", "teamwork.Presence"),
    ],
    "It records imports, whose memories are exported.": [
        *("transfer.Import", "transfer.File", "transfer.Item", "transfer.Origin"),
    ],
    "It belongs to the region.": ["gates.Gate", "gates.HeldWebhook"],
}
# The control tables from which no chain of cascading foreign keys leads to a workspace.
OF_NO_WORKSPACE = {
    "It is a person's, who may be in other workspaces.": [
        *("workspaces.User", "sessions.Session", "socialaccount.SocialAccount"),
        *("account.EmailAddress", "account.EmailConfirmation", "mfa.Authenticator"),
    ],
    "It is the installation's.": [
        *("auth.Permission", "auth.Group", "auth.Group_permissions", "contenttypes.ContentType"),
        *("billing.Plan", "oauth.Client", "config.Installation"),
        *("backups.Origin", "backups.Backup", "backups.Pulse", "backups.RemoteAttempt"),
    ],
    "It comes with allauth, and stays empty.": ["socialaccount.SocialApp", "socialaccount.SocialToken"],
    "It is deleted once sent, and at the latest before the grace period ends.": ["workspaces.Mail"],
    "It counts attempts under a keyed digest, and soon expires.": ["workspaces.CacheEntry"],
    "Erasing a workspace removes the entries about it.": ["admin.LogEntry"],
    "A paying customer's is kept for the operator's books, cut off from the workspace.": [
        *("billing.Account", "billing.Invoice"),
    ],
}
