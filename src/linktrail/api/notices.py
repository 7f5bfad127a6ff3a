"""What a page says at its top."""

from collections.abc import Sequence

from linktrail.text import counted

_FILTERS = ("--since", "--until", "--site", "--exclude-site", "--no-reposts", "--engine", "--only-shortened")


def notices(flags: Sequence[str], unfinished: int = 0) -> list[str]:
    sentences = []
    if unfinished:
        sentences.append(
            f"Incomplete: {counted(unfinished, 'link')} could not be checked, because the run was cut short, offline or"
            " limited, or a site turned it away. Run it again to finish."
        )
    if filters := [flag for flag in flags if flag.partition(" ")[0] in _FILTERS]:
        sentences.append(f"Filtered: {' '.join(filters)}")
    return sentences
