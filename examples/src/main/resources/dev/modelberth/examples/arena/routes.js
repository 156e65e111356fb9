import "/live.js";

// Each button of a route's form names the call that it makes.
document.querySelector("main").addEventListener("submit", async (event) => {
  event.preventDefault();
  const output = event.target.querySelector("output");
  output.value = "…";
  try {
    const response = await fetch(`/api/${event.submitter.value}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(Object.fromEntries(new FormData(event.target))),
    });
    const answer = await response.json();
    output.value = answer.text ?? answer.error;
  } catch {
    output.value = "The arena can't be reached. Is it still running?";
  }
});
