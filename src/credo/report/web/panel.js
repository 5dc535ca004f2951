// The answer in words: the diagnosis and its reason, the action, and what to ask next.

const CAUSES_SHOWN = 5;
const ACTIONS_SHOWN = 6;
const ANSWERS_SHOWN = 12;

class Panel {
  constructor(model, current, { toggle, setNumber, setTarget, clear }) {
    Object.assign(this, { model, current, toggle });
    const options = model.variables.map(({ title }, variable) => new Option(title, variable));
    const choices = options.filter((_, variable) => current.canDiagnose(variable));
    choices.sort((a, b) => a.text.localeCompare(b.text));
    if (model.target === null) {
      choices.unshift(make("option", { value: "", disabled: true }, "choose a variable"));
    }
    byId("target").append(...choices);
    byId("target").disabled = choices.length === 1;
    byId("target").onchange = (event) => setTarget(Number(event.target.value));
    byId("clear").onclick = clear;
    this.inputs = current.columns.map(({ name }, column) => {
      const input = make("input", { type: "number", step: "any", placeholder: "a number" });
      input.oninput = () => setNumber(column, readNumber(input.value));
      byId("numbers").append(make("label", { className: "number" }, name, input));
      return input;
    });
  }

  phrase(variable, state) {
    const { title, states } = this.model.variables[variable];
    return `${title} ${/^[<>]/.test(states[state]) ? "" : "= "}${states[state]}`;
  }

  show(beliefs, clash, advice) {
    const { target, numbers } = this.current;
    const hadFocus = document.activeElement.closest("#question, #findings");
    byId("target").value = target ?? "";
    this.inputs.forEach((input, column) => {
      if (Object.is(readNumber(input.value), numbers[column])) return;
      input.value = Number.isNaN(numbers[column]) ? "" : numbers[column];
    });
    byId("clash").hidden = Boolean(beliefs);
    byId("clash").replaceChildren(...(beliefs ? [] : this.clash(clash)));
    byId("action-part").hidden = !(advice && this.model.utilities);
    byId("question-part").hidden = !advice || Boolean(advice.isKnown);
    byId("diagnosis").replaceChildren(...this.diagnosis(beliefs, advice));
    byId("action").replaceChildren(...(byId("action-part").hidden ? [] : this.action(advice)));
    byId("question").replaceChildren(
      ...(byId("question-part").hidden ? [] : this.question(advice)),
    );
    byId("findings").replaceChildren(...this.findings());
    byId("verdict").textContent = this.verdict(beliefs, advice);
    byId("verdict").classList.toggle("bad", !beliefs);
    // The button that was pressed is gone, and the keyboard must not lose its place.
    if (hadFocus)
      (hadFocus.querySelector("button") ?? byId("clear")).focus({ preventScroll: true });
  }

  clash(clash) {
    if (!clash.length) return [strong("The model gives every case a probability of 0.")];
    const names = joined(
      clash.map((finding) => this.phrase(...finding)),
      " and ",
    ).join("");
    const why = clash.length > 1 ? "cannot hold together. Clear one" : "cannot happen. Clear it";
    return [strong("These findings are impossible."), ` In this model, ${names} ${why}.`];
  }

  diagnosis(beliefs, advice) {
    if (!beliefs) return [paragraph("muted", "None, while the findings are impossible.")];
    if (!advice) return [paragraph("muted", "Choose one to see why, and what to ask next.")];
    const posterior = beliefs[this.current.target];
    const { states } = this.model.variables[this.current.target];
    const headline = paragraph("headline", strong(states[advice.leading]));
    if (advice.isKnown) return [headline, paragraph("muted", "Known: it is one of the findings.")];
    headline.append(make("span", {}, percentOf(posterior, advice.leading)));
    const ranked = range(states.length).sort((a, b) => posterior[b] - posterior[a]);
    const rows = ranked.slice(0, CAUSES_SHOWN).map((state) => {
      const row = barRow("div", states[state]);
      setBar(row, posterior, state);
      return row;
    });
    return [headline, this.because(advice, states), ...rows, ...more(states, CAUSES_SHOWN)];
  }

  because({ reasons, rival }, states) {
    const named = reasons.map(({ variable, state }) => strong(this.phrase(variable, state)));
    const why = named.length ? [" because of ", ...joined(named, ", ")] : [" on the base rate"];
    const lead =
      rival === null ? ["The only state,"] : ["Ahead of ", make("em", {}, states[rival])];
    return make("p", { id: "because" }, ...lead, ...why, ".");
  }

  action({ choice }) {
    const { actions, wereCosts } = this.model.utilities;
    if (!choice) return [paragraph("muted", "The action depends on the case's numbers.")];
    const { best, isTie, expected } = choice;
    const ranked = range(actions.length).sort((a, b) => expected[b] - expected[a]);
    const next = ranked.find((action) => action !== best);
    const headline = paragraph("headline", strong(actions[best]));
    if (next !== undefined) {
      const lead = isTie
        ? "level with the next"
        : `${amount(expected[best] - expected[next])} ahead`;
      headline.append(make("small", {}, lead));
    }
    const line = (className, label, figure) =>
      paragraph(`line ${className}`, make("span", {}, label), figure);
    const lines = ranked.slice(0, ACTIONS_SHOWN).map((action) => {
      const shown = amount(wereCosts ? -expected[action] : expected[action]);
      return line("", actions[action], make("data", { value: expected[action] }, shown));
    });
    const heading = line("muted", "Action", wereCosts ? "Expected cost" : "Expected utility");
    return [headline, heading, ...lines, ...more(actions, ACTIONS_SHOWN)];
  }

  question({ question, mostTelling, choice }) {
    const { utilities, variables } = this.model;
    if (utilities && !choice) return [paragraph("muted", "That depends on the numbers too.")];
    if (question) {
      const { variable, value, cost } = question;
      const figure = make("data", { value }, amount(value));
      const worth = utilities ? ["gain ", figure] : ["tell ", figure, " bits"];
      const price = cost ? `, at a cost of ${amount(cost)}.` : ".";
      return [
        paragraph("headline", strong(variables[variable].title)),
        paragraph("muted", "The answer is expected to ", ...worth, price),
        this.answers(variable),
      ];
    }
    if (!mostTelling) return [paragraph("muted", "Nothing that can be asked would tell more.")];
    const isFree = utilities && this.model.askCosts.every(([, cost]) => !cost);
    const why = isFree ? "would change the action" : "is worth its cost";
    const telling = strong(variables[mostTelling.variable].title);
    return [
      paragraph("muted", `No single answer ${why}. For a surer diagnosis, ask `, telling, "."),
      this.answers(mostTelling.variable),
    ];
  }

  answers(variable) {
    const { states } = this.model.variables[variable];
    const buttons = states.map((label, state) =>
      make("button", { onclick: () => this.toggle(variable, state) }, label),
    );
    return make("div", { className: "chips" }, ...(states.length > ANSWERS_SHOWN ? [] : buttons));
  }

  findings() {
    const chips = [...this.current.findings].map(([variable, state]) => {
      const text = this.phrase(variable, state);
      const onclick = () => this.toggle(variable, state);
      return make("button", { className: "finding", ariaLabel: `Clear ${text}`, onclick }, text);
    });
    return chips.length ? chips : [paragraph("muted", "None yet. Click a state in the network.")];
  }

  // One line, for a screen reader and for a screen on which the panel has scrolled away.
  verdict(beliefs, advice) {
    if (!beliefs) return byId("clash").textContent;
    if (!advice) return "";
    const { target } = this.current;
    const { leading, choice } = advice;
    const action = choice ? ` · ${this.model.utilities.actions[choice.best]}` : "";
    return `${this.phrase(target, leading)} ${percentOf(beliefs[target], leading)}${action}`;
  }
}

function more(items, shown) {
  return items.length > shown ? [paragraph("muted", `and ${items.length - shown} more`)] : [];
}
