// Looks up what a CPU or a task did in a stretch of time. The answer is exact inside the run's exact
// stretch, and comes from the summarised slots elsewhere.

const WAITING = -1;
const AWAY = -2;

/** A value that changes in steps. */
class Steps {
  /** @param {number} initial */
  constructor(initial) {
    this.times = [-Infinity];
    this.values = [initial];
  }

  /**
   * @param {number} time
   * @param {number} value
   */
  add(time, value) {
    if (this.times.at(-1) === time) {
      this.times.pop();
      this.values.pop();
    }
    if (this.values.at(-1) === value) return;
    this.times.push(time);
    this.values.push(value);
  }

  /** @param {number} time */
  indexAt(time) {
    let [low, high] = [0, this.times.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (this.times[middle] <= time) low = middle;
      else high = middle;
    }
    return low;
  }

  /**
   * @param {View} view
   * @param {(value: number, part: number) => void} visit gets each value, and the fraction of the view that it covers
   */
  over({ from, until }, visit) {
    for (let at = this.indexAt(from); at < this.times.length && this.times[at] < until; ++at) {
      const length = Math.min(until, this.times[at + 1] ?? Infinity) - Math.max(from, this.times[at]);
      visit(this.values[at], length / (until - from));
    }
  }
}

/** The data behind the lanes of one run. A lane is the row of one CPU or one task in the timeline. */
class Lanes {
  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    this.places = new Map(run.tasks.map((lane) => [lane.task, new Steps(AWAY)]));
    this.priorities = new Map(run.tasks.map((lane) => [lane.task, new Steps(NaN)]));
    this.runners = run.cpus.map(() => new Steps(-1));
    this.waiters = new Steps(0);

    const where = run.names.map(() => AWAY);
    let waiting = 0;
    this.replay(run.places, (time, task, place) => {
      this.runners[where[task]]?.add(time, -1);
      this.runners[place]?.add(time, task);
      waiting += Number(place === WAITING) - Number(where[task] === WAITING);
      this.waiters.add(time, waiting);
      this.places.get(task)?.add(time, place);
      where[task] = place;
    });
    this.replay(run.priorities, (time, task, priority) => this.priorities.get(task)?.add(time, priority));
  }

  /**
   * @param {number[]} triples
   * @param {(time: number, task: number, value: number) => void} visit
   */
  replay(triples, visit) {
    let time = this.run.exactFrom;
    for (let at = 0; at < triples.length; at += 3) visit(time += triples[at], triples[at + 1], triples[at + 2]);
  }

  /** @param {number} task */
  nameOf(task) {
    return this.run.names[task] || "another task";
  }

  /** @param {View} view */
  isExact({ from, until }) {
    return from >= this.run.exactFrom && (until <= this.run.exactUntil || this.run.exactUntil === this.run.elapsed);
  }

  /** @param {View} view */
  slotOf({ from, until }) {
    return Math.floor((from + until) / 2 / this.run.slot);
  }

  /**
   * @param {number} cpu
   * @param {View} view
   * @returns {Sample}
   */
  ofCpu(cpu, view) {
    const { busy, task } = this.run.cpus[cpu];
    if (!this.isExact(view)) {
      return { run: (busy[this.slotOf(view)] ?? 0) / 100, wait: 0, partner: task[this.slotOf(view)] ?? -1 };
    }
    const sample = { run: 0, wait: 0, partner: -1 };
    let lead = 0;
    this.runners[cpu].over(view, (runner, part) => {
      if (runner < 0) return;
      sample.run += part;
      lead += runner === sample.partner ? part : -part;
      if (lead < 0) [sample.partner, lead] = [runner, -lead];
    });
    return sample;
  }

  /**
   * @param {TaskColumns} lane
   * @param {View} view
   * @returns {Sample}
   */
  ofTask(lane, view) {
    if (!this.isExact(view)) {
      const slot = this.slotOf(view);
      return { run: (lane.run[slot] ?? 0) / 100, wait: (lane.wait[slot] ?? 0) / 100, partner: -1 };
    }
    const sample = { run: 0, wait: 0, partner: -1 };
    this.places.get(lane.task)?.over(view, (place, part) => {
      if (place === WAITING) sample.wait += part;
      if (place >= 0) [sample.run, sample.partner] = [sample.run + part, place];
    });
    return sample;
  }

  /**
   * Returns the task's PR, or NaN where the PR is not known.
   * @param {TaskColumns} lane
   * @param {View} view
   */
  priorityOf(lane, view) {
    const slot = this.slotOf(view);
    if (!(slot < lane.run.length)) return NaN;
    const steps = this.priorities.get(lane.task);
    if (steps && this.isExact(view)) return steps.values[steps.indexAt((view.from + view.until) / 2)];
    return lane.run[slot] + lane.wait[slot] > 0 ? lane.priority[slot] : NaN;
  }

  /**
   * The mean number of tasks that wait for a CPU.
   * @param {View} view
   */
  waitingIn(view) {
    if (!this.isExact(view)) return (this.run.waiting[this.slotOf(view)] ?? 0) / 100;
    let mean = 0;
    this.waiters.over(view, (count, part) => { mean += count * part; });
    return mean;
  }
}
