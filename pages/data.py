"""What is in a data set before any model sees it."""

import streamlit as st

from charcnn.data import catalogue
from charcnn.data.audit import findings
from charcnn.figures import audit
from charcnn.ui.picker import current_model
from charcnn.ui.server import access, visitor
from charcnn.ui.textbox import text_box
from charcnn.ui.views import data, rows
from charcnn.ui.widgets import plain, show

st.title("Data")
st.caption(
    "A score is only as good as the rows behind it. Zhang and LeCun's own data turned out "
    "to have duplicates, and test texts among the training rows."
)
me = visitor.current()
names = [name for name in catalogue.names() if me.teacher or catalogue.find(name)]
ready = [name for name in names if catalogue.is_available(name)]
own = current_model().card["data"]["name"]
left, right = st.columns([1, 3], vertical_alignment="bottom")
name = left.selectbox(
    "Data set",
    list(dict.fromkeys(ready + names)),
    index=ready.index(own) if own in ready else 0,
    format_func=lambda name: name if name in ready else f"{name} (not here)",
)
if entry := catalogue.find(name):
    what = entry.description[0].upper() + entry.description[1:]
    right.caption(plain(f"{what}. Credit: {entry.credit}. Terms: {entry.terms}."))

tabs = ["Audit", "Example rows", "Thesaurus"]
audit_tab, rows_tab, thesaurus_tab = st.tabs(tabs, key="data", bind="query-params")
if thesaurus_tab.open:
    with thesaurus_tab:
        data.variants(text_box())
        st.caption(
            "Zhang and LeCun make more training text by swapping a few words for synonyms. The "
            "thesaurus does not know which sense is meant, so some swaps change the meaning."
        )
elif name not in ready:
    with audit_tab if audit_tab.open else rows_tab:
        st.info(f"The rows of {plain(name)} are not on this computer.")
        rows.offer_download(name)
elif not access.may_read(me, name):
    st.info(f"The rows of {plain(name)} are not open to students here; ask the teacher.")
else:
    report, examples = data.audited(name)
    if rows_tab.open:
        label = rows_tab.selectbox("Class", report["labels"], index=None, placeholder="All classes")
        chosen = examples if label is None else examples[examples.Label == label]
        rows_tab.dataframe(chosen, hide_index=True, height=460, row_height=56)
    else:
        charts = {"Classes": audit.balance, "Lengths": audit.lengths}
        if report["loose_duplicates"] or any(n["loose"] for n in report["overlap"].values()):
            charts["Copies"] = audit.copies
        if report["alphabet"]["unseen"]:
            charts["Outside Zhang and LeCun's alphabet"] = audit.unseen
        left, right = audit_tab.columns(2, gap="large")
        for column, (title, chart) in zip([left, right] * 2, charts.items(), strict=False):
            with column:
                st.subheader(title, anchor=False)
                show(chart(report), chart.__name__)
        audit_tab.subheader("What the audit found", anchor=False)
        audit_tab.markdown("\n".join(f"- {plain(line)}" for line in findings(report)))
        for kind, title in (("duplicates", "Most repeated"), ("conflicts", "Conflicting labels")):
            if copies := report["examples"][kind]:
                audit_tab.subheader(title, anchor=False)
                audit_tab.dataframe(data.copies_table(copies), hide_index=True)
