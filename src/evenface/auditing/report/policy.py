"""The policy that an audit measured, in words, and what its transactions cannot show."""

from evenface.auditing.result import Audit


def is_log(audit: Audit) -> bool:
    """Whether the transactions are a log's own, and were not drawn."""
    return bool(audit.provenance.options.get("transaction"))


def policy_in_full(audit: Audit) -> str:
    """Says which policy was measured, and how."""
    policy = audit.policy
    if is_log(audit):
        declared = "" if policy.enrolled is None else " The tester stated how many photos were enrolled."
        how = f"The transactions come from a log. Each is accepted if any of its tries matches.{declared}"
    elif policy.is_plain:
        how = "Each comparison is counted separately. Retries would let more impostors in."
    else:
        how = (
            "Transactions are made from photos drawn at random. Each, genuine or impostor, is accepted if "
            "any of its tries matches."
        )
    text = policy.in_words()
    return f"{text[0].upper()}{text[1:]}. {how}"


def policy_caveats(audit: Audit) -> list[str]:
    """Gives the verdict's paragraph on the policy, unless it is one photo and one try."""
    if is_log(audit):
        return [f"The rates count the log's transactions, with {audit.policy.in_words()}."]
    if audit.policy.is_plain:
        return []
    text = f"The rates count transactions made from randomly drawn photos, with {audit.policy.in_words()}."
    if audit.policy.tries > 1:
        text += " Each try is a separate photo. Real retries are taken moments apart, so they help less."
    for short in (each.fields for each in audit.findings if each.code == "too-few-photos"):
        text += (
            f" {short['people']:,} of {short['total']:,} people have too few photos to make a genuine "
            "transaction."
        )
    return [text]


def policy_limits(audit: Audit) -> list[str]:
    """Lists what the transactions cannot show."""
    if is_log(audit):
        return [
            "A log holds only the tries that were made. At another threshold, people would have made a "
            "different number of tries."
        ]
    if audit.policy.is_plain:
        return []
    return [
        "Each person's photos are reused in many transactions, so the transactions are not independent "
        "trials. The intervals allow for that."
    ]
