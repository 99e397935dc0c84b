"""Finds the Arrow files in a folder that Hugging Face's `save_to_disk` wrote."""

import re
from pathlib import Path

from evenface.core.errors import InputError


def saved_data_set(folder: Path) -> list[Path]:
    """Lists a saved data set's files in order, or none for any other path. Of splits there must be one."""
    if (folder / "dataset_dict.json").is_file():
        splits = sorted(each.parent for each in folder.glob("*/state.json"))
        if len(splits) > 1:
            raise InputError(
                f"this data set has {len(splits):,} splits",
                f"Give the folder of one, such as {splits[0]}.",
                file=folder,
                code="several-tables",
                tables=[each.name for each in splits],
            )
        folder = splits[0] if splits else folder
    if not (folder / "state.json").is_file():
        return []
    names = (re.fullmatch(r"data-\d+-of-(\d+)\.arrow", each.name) for each in folder.iterdir())
    due = {match[0]: int(match[1]) for match in names if match}
    if any(count != len(due) for count in due.values()):
        problem = f"it has {len(due):,} Arrow files, but their names count {max(due.values()):,}"
        raise InputError(problem, "Save or copy the data set again.", file=folder, code="damaged")
    return [folder / name for name in sorted(due)]
