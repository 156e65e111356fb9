// The blind chat. Whatever comes from a model or a name is set as text, never as markup.
const chat = document.querySelector("#chat");
const form = document.querySelector("#ask");
const message = document.querySelector("#message");
const notice = document.querySelector("#notice");
const limit = Number(message.dataset.limit);

// Each has what the user said, the battle and, after the vote, its result. They outlast a reload.
const rounds = JSON.parse(sessionStorage.getItem("rounds") ?? "[]");
let waiting = false;

function save() {
  sessionStorage.setItem("rounds", JSON.stringify(rounds));
}

async function post(path, body) {
  notice.textContent = "";
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, options).catch(() => {
    throw new Error("The arena can't be reached. Check that it is still running, and try again.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

// The user's messages and the chosen replies, in turn.
function turns() {
  return rounds.flatMap(({ said, battle, result }) => [said, result.winner === "right" ? battle.right : battle.left]);
}

function add(round) {
  const view = document.querySelector("#round").content.firstElementChild.cloneNode(true);
  for (const button of view.querySelectorAll(".votes button")) {
    button.addEventListener("click", () => vote(round, view, button.value));
  }
  show(round, view);
  chat.append(view);
  return view;
}

function show({ said, battle, result }, view) {
  view.classList.toggle("waiting", !battle);
  view.querySelector(".said").textContent = said;
  view.querySelector(".votes").hidden = !battle || Boolean(result);
  view.querySelector(".tie").hidden = result?.winner !== "tie";
  for (const side of ["left", "right"]) {
    view.querySelector(`.${side} .reply`).textContent = battle?.[side] ?? "";
    if (!result) continue;
    const link = document.createElement("a");
    link.href = `/submissions/${result[side].id}`;
    link.textContent = result[side].name;
    view.querySelector(`.${side} h2`).replaceChildren(link);
    view.querySelector(`.${side}`).classList.toggle("chosen", result.winner === side);
  }
}

async function vote(round, view, winner) {
  try {
    round.result = await post("/api/votes", { id: round.battle.id, winner });
    save();
    show(round, view);
    message.focus();
  } catch (error) {
    notice.textContent = error.message;
  }
}

function tooLong(said) {
  return said.length > limit ? `That is ${said.length} characters. These models read at most ${limit}.` : "";
}

function objection(said) {
  if (waiting) return "Wait for the replies.";
  if (rounds.some((round) => !round.result)) return "Vote on the last replies first.";
  return said ? tooLong(said) : "Type a message first.";
}

message.addEventListener("input", () => (notice.textContent = tooLong(message.value.trim())));

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  message.focus();
  const round = { said: message.value.trim() };
  notice.textContent = objection(round.said);
  if (notice.textContent) return;

  const view = add(round);
  message.value = "";
  waiting = true;
  try {
    round.battle = await post("/api/battles", { turns: [...turns(), round.said] });
    rounds.push(round);
    save();
    show(round, view);
    notice.textContent = "";
    form.scrollIntoView({ block: "nearest" });
  } catch (error) {
    view.remove();
    message.value ||= round.said;
    notice.textContent = error.message;
  } finally {
    waiting = false;
  }
});

document.querySelector("#again").addEventListener("click", () => {
  sessionStorage.removeItem("rounds");
  location.reload();
});

rounds.forEach(add);
