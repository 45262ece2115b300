// Lists the worst waits of the explained tasks. Each has a button that shows it on the timeline.

/** @param {Timeline} timeline */
function waitsSection(timeline) {
  const { painters } = timeline;
  const all = painters.flatMap((painter) => painter.run.waits.map((wait) => ({ painter, wait })))
    .sort((one, other) => other.wait.length - one.wait.length);
  const several = painters.length > 1;
  const choice = element("select", { ariaLabel: "Which waits", onchange: () => fill() },
    ...["the worst under each scheduler", ...painters.map(({ run }) => `those under ${run.name}`)].map((name) => element("option", {}, name)));
  const holder = element("div");

  function fill() {
    const chosen = several ? painters[choice.selectedIndex - 1] : painters[0];
    const listed = all.filter(({ painter, wait }) => chosen ? painter === chosen : wait === painter.run.waits[0]);
    const rows = listed.map(({ painter, wait }) => {
      const [first, ...causes] = wait.sentences;
      return [several ? `${wait.task} under ${painter.run.name}` : wait.task, lengthText(wait.length, wait.ended),
        button("Zoom", () => timeline.showWait(painter, wait)),
        element("details", { open: chosen !== undefined && wait === listed[0].wait },
          element("summary", {}, [first, causes[0]].join(" ")), note(causes.slice(1).join("\n")))];
    });
    holder.replaceChildren(rows.length > 0 ? table([["task", "wait", "", "when and why"], ...rows]) : note("There are no waits to list."));
  }

  fill();
  const remark = element("p", { className: "note" }, "These are the longest waits of the tasks that this page explains. ");
  if (several) remark.append("They come from the first seed. Show ", choice);
  return Object.assign(section("Worst waits", remark, holder), { id: "waits" });
}
