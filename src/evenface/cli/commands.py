"""The table of commands, with what `--help` says of each."""

from dataclasses import dataclass

from evenface.options import auditing, dataset, diagnosis, gallery, mitigation, photos
from evenface.options.declare import Options


@dataclass(frozen=True)
class Command:
    """One command. With `saves`, it gains `-o DIR`; with `needs_out`, its verb's own `-o` is required."""

    name: str
    options: type[Options]
    help: str
    examples: tuple[str, ...]
    saves: bool = False
    needs_out: bool = False


_BUILD_EXAMPLE = "dataset build faces.csv --people-per-group 100 --faces-per-person 25 -o set"

COMMANDS = (
    Command(
        "demo",
        auditing.DemoOptions,
        "Audit simulated people, then probe, mitigate, gate and search. Nothing is downloaded.",
        ("demo -o out",),
        saves=True,
    ),
    Command(
        "plan",
        auditing.PlanOptions,
        "Say how many people, faces and pairs a test needs for a gate to pass.",
        (
            "plan --gate 'group_fnmr<=0.05' --expect fnmr=0.02 --groups 4",
            "plan pilot.csv --threshold 0.6 --gate 'group_fmr<=0.001'",
        ),
        saves=True,
    ),
    Command(
        "check",
        auditing.CheckOptions,
        "Say how the input is read and what is wrong with it, without auditing it.",
        ("check embeddings.npy --faces faces.csv --group gender",),
        saves=True,
    ),
    Command(
        "audit",
        auditing.AuditOptions,
        "Measure whom a system fails, and how sure that is.",
        ("audit scores.csv --fmr 0.001 -o out", "audit embeddings.npy --faces faces.csv --group gender"),
        saves=True,
    ),
    Command(
        "diagnose",
        diagnosis.DiagnoseOptions,
        "Say what each group's refusals are linked to, and what would lower them.\n\n"
        "With embeddings, --enrolled and --tries name one more policy to try.",
        ("diagnose embeddings.npy --faces faces.csv --group gender --goal 0.1 -o why",),
        saves=True,
    ),
    Command(
        "probe",
        mitigation.ProbeOptions,
        "Measure how well attackers can read people's groups from their embeddings.",
        ("probe embeddings.npy --faces faces.csv --group gender -o leaks",),
        saves=True,
    ),
    Command(
        "compare",
        mitigation.CompareOptions,
        "Try mitigations on people they were not fitted on, and recommend one, or none.",
        ("compare embeddings.npy --faces faces.csv --group gender -o fixes",),
        saves=True,
    ),
    Command(
        "fit",
        mitigation.FitOptions,
        "Fit a mitigation on embeddings whose groups are known.",
        ("fit embeddings.npy --faces faces.csv --group gender -o fix.safetensors",),
        needs_out=True,
    ),
    Command(
        "apply",
        mitigation.ApplyOptions,
        "Map embeddings with a fitted mitigation. It needs no labels, and keeps rows in order.",
        ("apply fix.safetensors embeddings.npy -o mitigated.npy",),
        needs_out=True,
    ),
    Command(
        "export",
        mitigation.ExportOptions,
        "Write a fitted mitigation as an ONNX model, to run it without evenface.",
        ("export fix.safetensors -o fix.onnx",),
        needs_out=True,
    ),
    Command(
        "embed",
        photos.EmbedOptions,
        "Turn photos into embeddings, with a status and a skin tone for each.\n\n"
        "With -o it writes embeddings.npy, faces.csv and embed.json.",
        ("embed photos -o embedded",),
    ),
    Command(
        "enroll",
        gallery.EnrollOptions,
        "Add faces to a gallery, which is created if need be.\n\n"
        "With no input, show what the gallery holds, and set its threshold if one is given.",
        ("enroll gallery.db photos --audit audit/audit.json",),
    ),
    Command(
        "verify",
        gallery.VerifyOptions,
        "Is this face the person it claims to be?\n\n"
        "It exits 0 only if every face matches, and 3 if one does not. If the gallery has a policy, the "
        "faces that claim one person are their tries, and it is enough that one of them matches.",
        ("verify gallery.db new.jpg --person ada",),
        saves=True,
    ),
    Command(
        "identify",
        gallery.IdentifyOptions,
        "Who in the gallery, if anyone, is this?\n\n"
        "It exits 0 only if every face is named, and 3 if one is not. The threshold is one shown for a "
        "gallery of this size, by `audit --identification` or by the gallery itself, or else --threshold.",
        ("identify gallery.db new.jpg",),
        saves=True,
    ),
    Command(
        "forget",
        gallery.ForgetOptions,
        "Remove people from a gallery, and leave none of their bytes in its file.\n\n"
        "It exits 3 if a face of theirs may remain in the file of the gallery's mitigation.",
        ("forget gallery.db ada",),
    ),
    Command(
        "rekey",
        gallery.RekeyOptions,
        "Encrypt a plain gallery, or change its key.",
        ("rekey gallery.db --new-key gallery.key",),
    ),
)

DATASET_HELP = (
    "Build a balanced test set: machines propose, people review, a seeded draw balances.\n\n\b\n"
    f"Example: evenface {_BUILD_EXAMPLE}"
)
DATASET_COMMANDS = (
    Command(
        "propose",
        dataset.ProposeOptions,
        "Rank people for each subgroup, and flag doubtful photos and ids.",
        ("dataset propose photos --preset bfw --fit-on fairface-embedded -o project",),
        needs_out=True,
    ),
    Command(
        "review",
        dataset.ReviewOptions,
        "Serve the review page on this machine, with a secret link for each reviewer, until Ctrl-C.",
        ("dataset review project --reviewers 2",),
    ),
    Command(
        "build",
        dataset.BuildOptions,
        "Draw equal people and faces for each subgroup; write pairs.csv, faces.csv and a datasheet.",
        (_BUILD_EXAMPLE,),
    ),
)
