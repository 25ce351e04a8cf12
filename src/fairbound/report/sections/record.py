"""The audit's record: its terms, its limits, and how to repeat it."""

from collections import Counter

from fairbound.report.blocks import Block, Bullets, Code, Document, Section, Table, Terms
from fairbound.report.words import counted, decimal, joined, name, visible

_DEFINITIONS = {
    "Proxy": "A column from which something can be learnt about a person's group.",
    "Information": "How much of the uncertainty about something is removed, in bits. At 100% the "
    "group could be named with certainty; at 0% the columns are no help at all.",
    "Impact": "A column's Shapley value: what it adds to the other columns, averaged over every "
    "order in which the columns could be added.",
    "Point": "One percentage point. From 85% to 83% is 2 points.",
    "Gap": "The largest difference in a rate between any two groups.",
    "Demographic parity": "Each decision is made equally often in every group.",
    "Equalized odds": "Among people with the same label, each decision is made equally often in "
    "every group.",
    "Equal opportunity": "The same, but only among people with the favourable label.",
    "Accuracy equality": "The decisions are right equally often in every group.",
    "Frontier": "The best accuracy at each size of gap. It allows classifiers that decide some "
    "cases at random.",
    "Interval": "A range meant to hold the true value 95 times in 100. It allows for the rows "
    "being a sample and for the error of estimation, but not for a flawed table.",
}
_BEYOND_REACH = (
    "Whether the labels are right. If past decisions were biased, accuracy rewards repeating them.",
    "Who is missing. People who never entered the table, such as those who did not apply, are not "
    "described, and the future may differ from it.",
    "Cause. A proxy may have a sound reason to be used, and a gap may have many origins.",
    "Whether a model or a use is fair or lawful. That depends on its purpose, its setting and the "
    "law, and the criteria here can conflict with each other.",
    "Other groups and other columns, harms that accuracy does not count, and the treatment of any "
    "one person.",
)
_LEFT_OUT = {
    "no_label": "no label",
    "no_group": "no group",
    "other_group": "not in a chosen group",
    "zero_weight": "zero weight",
}
_ROLES = ("label", "sensitive", "weight", "unit", "prediction", "left_out", "feature")


def reach_section() -> Section:
    return Section("What this audit cannot assess", [Bullets(_BEYOND_REACH)])


def definitions_section() -> Section:
    return Section("Definitions", [Terms("", list(_DEFINITIONS.items()))])


def provenance_section(document: Document) -> Section:
    record, shapley = document["provenance"], document["shapley"]
    data = record["data"]
    sets = counted(shapley["subsets"], "evaluation")
    facts = [
        ("Data", joined([name(file, whole=True) for file in data["files"]]) or "A table in memory"),
        ("SHA-256", f"{name(data['sha256'], whole=True)}, of {data['of']}"),
        ("Estimator", f"{document['estimator']}. {visible(document['estimator_reason'])}"),
        ("Impacts", f"{shapley['method'].capitalize()} Shapley values, from {sets}"),
        ("Seed", str(document["seed"])),
        ("Options", visible("; ".join(f"{k} = {v!r}" for k, v in record["options"].items()))),
        ("Versions", ", ".join(f"{key} {value}" for key, value in record["versions"].items())),
    ]
    rerun = Code("To run it again", visible(record["command"] or record["python"]))
    blocks: list[Block] = [Terms("", facts), rerun, _rows(document["rows"]), _columns(document)]
    return Section("Provenance", blocks)


def _rows(rows: Document) -> Table:
    counts = {
        "Read": rows["read"],
        **{f"Left out: {_LEFT_OUT.get(why, why)}": n for why, n in rows["left_out"].items() if n},
        "Used": rows["used"],
    }
    note = "" if rows["read"] > rows["used"] else "No row was left out. "
    if rows["sampled"]:
        note += (
            f"Models and the charts of values rest on a stratified sample of "
            f"{counted(rows['sampled'], 'row')}. Group sizes and base rates count every row."
        )
    table = [[what, decimal(count, 0)] for what, count in counts.items()]
    return Table("Rows", ["", "Rows"], table, note=note.strip())


def _columns(document: Document) -> Table:
    columns = document["columns"]
    family = {c: player for player, own in document["players"].items() for c in own if c != player}
    rows = [
        [
            name(column, whole=True),
            own["role"].replace("_", " "),
            own["type"] or "–",
            _remark(own, family.get(column), binned=document["estimator"] == "counts"),
        ]
        for column, own in sorted(columns.items(), key=lambda item: _ROLES.index(item[1]["role"]))
    ]
    roles = Counter(own["role"] for own in columns.values())
    other = len(columns) - roles["feature"] - roles["left_out"]
    title = (
        f"Columns: {len(columns)} read, {roles['feature']} audited, {other} in another role, "
        f"{roles['left_out']} left out"
    )
    return Table(title, ["Column", "Role", "Type", "Remark"], rows, text_columns=4)


def _remark(column: Document, family: str | None, *, binned: bool) -> str:
    if "reason" in column:
        return visible(column["reason"])
    remarks = [f"one of the family {name(family)}"] if family else []
    if binned and "bins" in column:
        remarks.append(f"cut into {counted(column['bins'], 'bin')}")
    return "; ".join(remarks)
