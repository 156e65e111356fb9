// The blind chat. Whatever comes from a model or a name is set as text, never as markup.
const chat = document.querySelector("#chat");
const form = document.querySelector("#ask");
const message = document.querySelector("#message");
const notice = document.querySelector("#notice");

// The user's messages and the chosen replies, in turn.
const turns = [];

async function post(path, body) {
  notice.textContent = "";
  const response = await fetch(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function allowTyping(allowed) {
  for (const control of form.elements) control.disabled = !allowed;
  if (allowed) message.focus();
}

async function vote(round, battle, winner) {
  const votes = round.querySelector(".votes");
  votes.hidden = true;
  try {
    const result = await post("/api/votes", { id: battle.id, winner });
    for (const side of ["left", "right"]) {
      const link = document.createElement("a");
      link.href = `/submissions/${result[side].id}`;
      link.textContent = result[side].name;
      round.querySelector(`.${side} h2`).replaceChildren(link);
      round.querySelector(`.${side}`).classList.toggle("chosen", result.winner === side);
    }
    turns.push(result.winner === "right" ? battle.right : battle.left);
    allowTyping(true);
  } catch (error) {
    notice.textContent = error.message;
    votes.hidden = false;
  }
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const said = message.value;
  const round = document.querySelector("#round").content.firstElementChild.cloneNode(true);
  round.querySelector(".said").textContent = said;
  round.classList.add("waiting");
  chat.append(round);
  allowTyping(false);
  try {
    const battle = await post("/api/battles", { turns: [...turns, said] });
    turns.push(said);
    message.value = "";
    round.classList.remove("waiting");
    round.querySelector(".left .reply").textContent = battle.left;
    round.querySelector(".right .reply").textContent = battle.right;
    round.querySelector(".votes").hidden = false;
    for (const button of round.querySelectorAll(".votes button")) {
      button.addEventListener("click", () => vote(round, battle, button.value));
    }
    form.scrollIntoView({ block: "nearest" });
  } catch (error) {
    round.remove();
    notice.textContent = error.message;
    allowTyping(true);
  }
});
