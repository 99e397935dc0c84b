"use strict";
// An answer belongs to the card that is selected when its key is pressed, and the selection moves on at once,
// however slow the server is. Requests go out one at a time. A card shows its tick only once that is on disk.

const WORDING = {
  person: {
    pass: "Pass 1 of 2: people",
    question: (subject) => `Is each person in the subgroup ${subject}?`,
    advice: "A model proposed these, least certain first. The categories are coarse: if you cannot tell, say no.",
  },
  pair: {
    pass: "Pass 1 of 2: people",
    question: () => "Are the two rows different people?",
    advice: "These two look alike. If you say no, only one of them is kept.",
    flag: "Flagged as alike",
  },
  face: {
    pass: "Pass 2 of 2: photos",
    question: (subject) => `Is each photo ${subject}?`,
    advice: "Compare each with the typical photos above. The least typical come first. If you say no, it is left out.",
    flag: "Flagged as different",
  },
};
const DONE = {
  pass: "Done",
  question: () => "You have answered everything.",
  advice: "You can close this page, or go back to change an answer.",
};

const HINTS = {
  screenDone: "This screen is answered. Press A to go on, or select a card to change its answer.",
  tooSoon: "Too quick.",
  loading: "The page was still loading.",
  failed: "An action before it failed.",
  doubleClick: "A double click acts once.",
  outOfSight: "That card was out of sight.",
  noPhoto: "This photo did not load, so it cannot be accepted. Reload the page, or say no.",
  flagged: "A flagged card needs its own Y or N.",
};
// How long a newly selected card, and a new screenful, is shown before it can be answered.
const CARD_MS = 250;
const SCREEN_MS = 600;
// How long the keys must rest after one is ignored. It is longer than the beat of anyone who types in rhythm.
const PAUSE_MS = 1500;
const MOST_KEYS_NAMED = 8;

const byId = (id) => document.getElementById(id);
const cardElements = () => [...byId("cards").children];
let state = null;
let cursor = null;
let holds = 0;
let queue = []; // the actions that were taken and are not finished; the first is under way
let unconfirmed = []; // the answers that were sent since the server last replied
let stopped = null; // while keys are ignored: why, which keys so far, and the timer that ends it

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const photo = (face, alt) => element("img", { src: `faces/${face}`, alt });

function drawScreen() {
  const { screen } = state;
  const wording = screen ? WORDING[screen.question] : DONE;
  byId("pass").textContent = `${wording.pass} · ${state.reviewer}`;
  byId("question").textContent = wording.question(screen?.subject);
  byId("advice").textContent = wording.advice;
  byId("examples").replaceChildren(...(screen?.examples ?? []).map((face) => photo(face, "A typical photo")));
  const cards = (screen?.cards ?? []).map((card, index) =>
    element(
      "div",
      { className: `card ${screen.question}`, role: "option", title: card.caption, onclick: () => choose(index) },
      ...card.rows.map((row) => element("div", { className: "row" }, ...row.map((face) => photo(face, "")))),
      element("p", {}, screen.question === "face" ? card.caption.split("/").pop() : card.caption),
      element("p", { className: "vote" }),
    ),
  );
  byId("cards").replaceChildren(...cards);
  byId("cards").hidden = !screen;
  scrollTo(0, 0);
  select(nextOpen(0));
  hold(SCREEN_MS);
}

const isAbout = (answer, index) => answer?.screen === state.number && answer.items.includes(state.screen.cards[index].item);
const waitingAnswer = (index) => queue.findLast((action) => isAbout(action.answer, index))?.answer;
const yesOrNo = (accepted) => (accepted ? "Yes" : "No");
const inWords = (answer) => `${yesOrNo(answer.accepted)} for ${answer.subject}`;

function label(index) {
  const waiting = waitingAnswer(index);
  if (waiting) return `Saving ${yesOrNo(waiting.accepted)}…`;
  const sent = unconfirmed.findLast((answer) => isAbout(answer, index));
  if (sent) return `${yesOrNo(sent.accepted)}, not confirmed`;
  if (state.votes[index] !== null) return state.votes[index] ? "✓ Yes" : "✗ No";
  return state.screen.cards[index].flagged ? WORDING[state.screen.question].flag : "Not answered";
}

function drawVotes() {
  cardElements().forEach((card, index) => {
    const vote = state.votes[index];
    card.classList.toggle("yes", vote === true);
    card.classList.toggle("no", vote === false);
    card.classList.toggle("flagged", state.screen.cards[index].flagged);
    card.lastChild.textContent = label(index);
  });
  const total = (key) => state.progress.reduce((sum, part) => sum + part[key], 0);
  Object.assign(byId("bar"), { max: total("asked"), value: total("answered") });
  byId("count").textContent = `${total("answered").toLocaleString()} of ${total("asked").toLocaleString()} answered`;
}

// With null, nothing is selected. That keeps a stray key off a card that is already answered.
function select(index) {
  const cards = cardElements();
  cursor = index === null || !cards.length ? null : Math.max(0, Math.min(index, cards.length - 1));
  cards.forEach((card, place) => {
    card.setAttribute("aria-selected", place === cursor);
    card.tabIndex = place === (cursor ?? 0) ? 0 : -1;
  });
  const from = scrollY;
  if (cursor !== null) cards[cursor].focus();
  else if (cards.includes(document.activeElement)) document.activeElement.blur();
  if (scrollY !== from) hold(CARD_MS);
}

function nextOpen(from) {
  const open = state.votes.map((vote, index) => vote === null && !waitingAnswer(index));
  return [open.indexOf(true, from), open.indexOf(true)].find((found) => found >= 0) ?? null;
}

function selectInRow(direction) {
  const cards = cardElements();
  if (cursor === null) return select(direction > 0 ? 0 : Infinity);
  const from = cards[cursor];
  const distance = (card) => Math.abs(card.offsetTop - from.offsetTop) * 1e4 + Math.abs(card.offsetLeft - from.offsetLeft);
  const beyond = cards.filter((card) => (card.offsetTop - from.offsetTop) * direction > 0);
  if (beyond.length) select(cards.indexOf(beyond.sort((a, b) => distance(a) - distance(b))[0]));
}

async function request(path, body) {
  const response = await fetch(path, body && { method: "POST", body: JSON.stringify(body) });
  if (!response.ok) throw new Error(await response.text());
  const before = state;
  state = await response.json();
  unconfirmed = [];
  if (!before || before.number !== state.number) drawScreen();
  drawVotes();
}

async function show(screen) {
  try {
    await request(`screens/${screen}`);
  } catch (error) {
    throw new Error(`The screen could not be loaded (${error.message}). Is the review still running?`);
  }
}

// A request can fail after the server has acted on it, so a failure is checked against what the server holds.
async function write(path, body, what, isDone) {
  try {
    await request(path, body);
  } catch (error) {
    await request(`screens/${state.number ?? "open"}`).catch(() => {
      throw new Error(
        `The server did not confirm ${what} (${error.message}), so it may or may not have been saved. ` +
          "Is the review still running? Reload the page to see.",
      );
    });
    if (!isDone()) throw new Error(`The server has no record of ${what} (${error.message}). Try again.`);
  }
}

function save(answer) {
  const { screen, items, accepted } = answer;
  unconfirmed.push(answer);
  const isSaved = () =>
    state.number === screen && state.votes.every((vote, index) => vote === accepted || !isAbout(answer, index));
  return write("votes", { screen, items, accepted }, `your ${inWords(answer)}`, isSaved);
}

// Whether this share of each of the card's rows lies between the header and the footer.
function inView(card, share) {
  const top = Math.max(0, document.querySelector("header").getBoundingClientRect().bottom);
  const bottom = Math.min(innerHeight, document.querySelector("footer").getBoundingClientRect().top);
  return [...card.querySelectorAll(".row")]
    .map((row) => row.getBoundingClientRect())
    .every((row) => Math.min(row.bottom, bottom) - Math.max(row.top, top) >= share * row.height - 1);
}

const hasPhotos = (card) =>
  [...card.querySelectorAll(".row")].every((row) => [...row.children].some((image) => image.naturalWidth));

function vote(key) {
  if (cursor === null) {
    clearHint();
    return hint(`Ignored: ${nameOf(key)}, since no card is selected. ${nextOpen(0) === null ? HINTS.screenDone : ""}`);
  }
  const [accepted, card, { item, caption }] = [key === "y", cardElements()[cursor], state.screen.cards[cursor]];
  if (!inView(card, 0.5)) {
    card.scrollIntoView({ block: "center" });
    return ignore(nameOf(key), HINTS.outOfSight);
  }
  if (accepted && !hasPhotos(card)) return ignore(nameOf(key), HINTS.noPhoto);
  const answer = { screen: state.number, items: [item], accepted, subject: caption };
  enqueue({ name: inWords(answer), answer, perform: () => save(answer) });
  select(nextOpen(cursor + 1));
  hold(CARD_MS);
  drawVotes();
  if (cursor === null) hint(HINTS.screenDone);
}

// A card that is flagged, out of sight or without its photo is never accepted with the others.
async function acceptSeen(screen, seen) {
  // Another tab may have answered some.
  await show(screen).catch((error) => {
    throw new Error(`The A key accepted nothing. ${error.message}`);
  });
  if (state.number !== screen) return hint("The A key accepted nothing, since that screen is not asked of you any more.");
  const open = state.screen.cards.filter((card, index) => state.votes[index] === null && seen[index] && !card.flagged);
  const subject = open.length === 1 ? open[0].caption : `${open.length} cards`;
  if (open.length) {
    await save({ screen, items: open.map((card) => card.item), accepted: true, subject });
    hint(`Saved: Yes for ${subject}.`);
  }
  if (state.number !== screen) return;
  if (!state.votes.includes(null)) return show("open");
  select(nextOpen(0));
  const card = cardElements()[cursor];
  card.scrollIntoView({ block: "start" });
  hold(SCREEN_MS);
  if (state.screen.cards[cursor].flagged) hint(HINTS.flagged);
  else if (!hasPhotos(card)) hint(HINTS.noPhoto);
}

function acceptInView(key) {
  const [screen, seen] = [state.number, cardElements().map((card) => inView(card, 1) && hasPhotos(card))];
  enqueue({ name: nameOf(key), perform: () => acceptSeen(screen, seen) });
}

async function undo() {
  const { step } = state;
  await write("undo", { step }, "your undo", () => state.step < step);
  if (state.step > step) return hint("Nothing was undone, since this page was out of date. Press U again.");
  if (state.step === step) return hint("There is nothing to undo.");
  const undone = state.screen?.cards.filter((card) => state.undone.includes(card.item)) ?? [];
  hint(undone.length === 1 ? `Undone: your answer for ${undone[0].caption}.` : "Your last step was undone.");
  select(undone.length ? state.screen.cards.indexOf(undone[0]) : nextOpen(0));
}

const ANSWERS = { y: vote, n: vote, a: acceptInView };
const STEPS = {
  u: { name: "Undo", perform: undo },
  ",": { name: "Back", perform: () => state.previous !== null && show(state.previous) },
  ".": { name: "Forward", perform: () => show(state.next ?? "open") },
};
const MOVES = {
  arrowleft: () => select((cursor ?? Infinity) - 1),
  arrowright: () => select((cursor ?? -1) + 1),
  arrowup: () => selectInRow(-1),
  arrowdown: () => selectInRow(1),
};

// The list of ignored keys is replaced only once the reviewer has acted again.
function hint(text) {
  if (!byId("hint").dataset.ignored) byId("hint").textContent = text;
}

function clearHint() {
  delete byId("hint").dataset.ignored;
  hint("");
}

// No answer is taken until every hold has run out.
function hold(milliseconds) {
  document.body.classList.toggle("held", ++holds > 0);
  setTimeout(() => document.body.classList.toggle("held", --holds > 0), milliseconds);
}

// Ignores every key until there is a pause. Otherwise the keys after a lost one would each land a card early.
function stop(reason) {
  stopped ??= { reason, keys: [] };
  clearTimeout(stopped.timer);
  stopped.timer = setTimeout(resume, PAUSE_MS);
  document.body.classList.add("stopped");
}

function resume() {
  clearTimeout(stopped?.timer);
  stopped = null;
  document.body.classList.remove("stopped");
}

function ignore(name, reason) {
  stop(reason);
  stopped.keys.push(name);
  const keys = stopped.keys.length > MOST_KEYS_NAMED ? `your last ${stopped.keys.length} keys` : stopped.keys.join(", ");
  byId("hint").dataset.ignored = true;
  byId("hint").textContent = `Ignored: ${keys}. ${stopped.reason} Pause, then go on from the selected card.`;
}

// Whether an action is under way that may move the selection, or change the screen.
const isLoading = () => queue.some((action) => !action.answer);

function enqueue(action) {
  clearHint();
  byId("error").hidden = true;
  if (queue.push(action) === 1) work();
}

async function work() {
  document.body.ariaBusy = true;
  while (queue.length) {
    const [action, screen] = [queue[0], state?.number];
    try {
      await action.perform();
    } catch (error) {
      fail(error);
    }
    const isNewScreen = state?.number !== screen;
    if (isNewScreen) await Promise.allSettled([...document.images].map((image) => image.decode()));
    if (isNewScreen || !action.answer) hold(isNewScreen ? SCREEN_MS : CARD_MS);
    queue.shift();
    if (state) drawVotes();
  }
  document.body.ariaBusy = false;
}

// What waits behind a failed action is dropped: an undo, for one, would take back the wrong answer.
function fail(error) {
  const dropped = queue.splice(1).map((action) => action.name);
  byId("error").textContent = error.message + (dropped.length ? ` These came after it, and were not sent: ${dropped.join("; ")}.` : "");
  byId("error").hidden = false;
  stop(HINTS.failed);
  const failed = cardElements().findIndex((_, index) => isAbout(queue[0].answer, index));
  if (failed < 0) return;
  hint("");
  select(failed);
}

// A click says which card is meant, so it needs no pause.
function choose(index) {
  if (isLoading()) return ignore("a click", HINTS.loading);
  resume();
  select(index);
}

const nameOf = (key) => STEPS[key]?.name ?? (key in MOVES ? "an arrow" : key.toUpperCase());

function press(key) {
  if (!state) return;
  if (stopped) ignore(nameOf(key), stopped.reason);
  else if (key in STEPS) enqueue(STEPS[key]);
  else if (isLoading()) ignore(nameOf(key), HINTS.loading);
  else if (key in MOVES) MOVES[key]();
  else if (holds) ignore(nameOf(key), HINTS.tooSoon);
  else if (state.screen) ANSWERS[key](key);
}

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (key === "enter" && event.repeat) event.preventDefault(); // held on a button, it clicks again and again
  if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn({ ...ANSWERS, ...STEPS, ...MOVES }, key)) return;
  event.preventDefault();
  if (!event.repeat || key in MOVES) press(key);
});
for (const button of document.querySelectorAll("[data-key]")) {
  button.onclick = (event) => (event.detail > 1 ? ignore("a repeated click", HINTS.doubleClick) : press(button.dataset.key));
}
for (const change of ["scroll", "resize"]) addEventListener(change, () => hold(CARD_MS));
addEventListener("beforeunload", (event) => queue.some((action) => action.answer) && event.preventDefault());
enqueue({ perform: () => show("open") });
