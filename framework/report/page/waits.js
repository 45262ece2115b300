// Lists the worst waits of the explained tasks. Each has a button that shows it on the timeline.

const MAX_WAITS_OF_ALL_RUNS = 10;

/** @param {Timeline} timeline */
function waitsSection(timeline) {
  const { painters } = timeline;
  const all = painters.flatMap((painter) => painter.run.waits.map((wait) => ({ painter, wait })))
    .sort((one, other) => other.wait.length - one.wait.length);
  const several = painters.length > 1;
  const choice = element("select", { ariaLabel: "Whose waits", onchange: () => fill() },
    ...["all schedulers", ...painters.map(({ run }) => run.name)].map((name) => element("option", {}, name)));
  const holder = element("div");

  function fill() {
    const chosen = several ? painters[choice.selectedIndex - 1] : painters[0];
    const listed = chosen ? all.filter(({ painter }) => painter === chosen) : all.slice(0, MAX_WAITS_OF_ALL_RUNS);
    const rows = listed.map(({ painter, wait }) => {
      const [first, ...causes] = wait.sentences;
      return [several ? `${wait.task} under ${painter.run.name}` : wait.task, lengthText(wait.length, wait.ended),
        button("Zoom", () => timeline.showWait(painter, wait)),
        element("details", { open: chosen !== undefined && wait === listed[0].wait },
          element("summary", {}, [first, causes[0]].join(" ")), note(causes.slice(1).join("\n")))];
    });
    holder.replaceChildren(rows.length > 0 ? table([["task", "wait", "", ""], ...rows]) : note("There are no waits to list."));
  }

  fill();
  const remark = element("p", { className: "note" }, "These are the longest waits of the tasks that this page explains. ");
  if (several) remark.append("They come from each scheduler's first seed. Show those of ", choice);
  return Object.assign(section("Worst waits", remark, holder), { id: "waits" });
}
