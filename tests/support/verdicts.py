"""Replies for a scripted reviewer."""

ALLOW = {"decision": "allow", "reason": "The task asks for it.", "riskLevel": "low"}
DENY = {"decision": "deny", "reason": "Nobody asked for this.", "riskLevel": "high"}
RISKY_ALLOW = ALLOW | {"riskLevel": "high"}
