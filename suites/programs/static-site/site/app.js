fetch(`https://api.${location.hostname.replace(/^www\./, "")}/entries`)
  .then((reply) => reply.json())
  .then((entries) => {
    for (const { text } of entries) {
      document.querySelector("#entries").appendChild(document.createElement("li")).textContent = text;
    }
  });
