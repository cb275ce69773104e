// Shows what neurogen_ros.drawing has drawn. An element with the class "film" holds a ".pictures",
// and a ".controls" with a button, a slider and a caption.

/** Put up some still pictures, each with an empty layer over it. */
function showStills(film, stills) {
  const pictures = stills.map(both => `<div class="picture">${both.join("")}</div>`);
  film.querySelector(".pictures").innerHTML = pictures.join("");
}

/** Fill those layers. */
function showFrame(film, [layers, caption]) {
  film.querySelectorAll(".picture svg + svg").forEach((svg, index) => {
    svg.innerHTML = layers[index];
  });
  film.querySelector("output").textContent = caption;
}

/** Play a packed film in a loop, while it is in sight. */
async function play(film, packed) {
  const bytes = Uint8Array.from(atob(packed), letter => letter.charCodeAt(0));
  const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const { rate, scenes } = await new Response(unpacked).json();
  const frames = scenes.flatMap(scene => scene.frames.map(frame => ({ scene, frame })));
  const [button, slider] = film.querySelectorAll("button, input");
  const last = frames.length - 1, restAtEnd = Math.round(1.5 * rate);
  let playing, inSight, shownScene, tick = 0;

  const show = index => {
    const { scene, frame } = frames[index];
    if (scene !== shownScene) showStills(film, (shownScene = scene).stills);
    showFrame(film, frame);
    slider.value = index;
  };
  const setPlaying = on => {
    playing = on;
    button.textContent = on ? "Pause" : "Play";
  };
  button.hidden = slider.hidden = false;
  slider.max = last;
  button.onclick = () => setPlaying(!playing);
  slider.oninput = () => {
    setPlaying(false);
    show(tick = slider.valueAsNumber);
  };
  new IntersectionObserver(seen => { inSight = seen.at(-1).isIntersecting; }).observe(film);
  setPlaying(!matchMedia("(prefers-reduced-motion: reduce)").matches);
  show(last);
  setInterval(() => {
    if (playing && inSight) show(Math.min(tick++ % (last + restAtEnd), last));
  }, 1000 / rate);
}

for (const film of document.querySelectorAll("[data-film]")) play(film, film.dataset.film);
