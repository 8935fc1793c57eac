"use strict";

// The server ends an idle session. This also takes the patient off a screen that was left alone.
const idleMinutes = Number(document.body.dataset.idleMinutes);
if (idleMinutes) {
  let timer;
  let told = Date.now();
  const restart = () => {
    if (Date.now() - told > idleMinutes * 6_000) {
      told = Date.now();
      fetch("/still-here", { redirect: "manual" });
    }
    clearTimeout(timer);
    timer = setTimeout(() => location.replace("/login"), idleMinutes * 60_000);
  };
  for (const kind of ["keydown", "pointerdown", "wheel"]) addEventListener(kind, restart, { passive: true });
  restart();
}

const viewer = document.getElementById("slices");
if (viewer) {
  const slider = document.getElementById("slice");
  let loading = false;

  // Both layers change together, so that outlines never lie over another slice.
  async function show() {
    if (loading) return;
    loading = true;
    try {
      while (viewer.dataset.shown !== slider.value) {
        const wanted = slider.value;
        const old = [...viewer.querySelectorAll("img")];
        const fresh = old.map((image) => {
          const layer = image.src.split("/").pop();
          return Object.assign(new Image(), { alt: image.alt, src: `${viewer.dataset.base}/${wanted}/${layer}` });
        });
        await Promise.all(fresh.map((image) => image.decode()));
        old.forEach((image, index) => image.replaceWith(fresh[index]));
        viewer.dataset.shown = document.querySelector("output").value = wanted;
      }
    } catch {
      location.reload(); // the session has ended, or the slices have been deleted
    }
    loading = false;
  }

  slider.addEventListener("input", show);
  viewer.addEventListener("wheel", (event) => {
    event.preventDefault();
    slider.stepUp(Math.sign(event.deltaY));
    show();
  });
  const outlines = document.getElementById("outlines");
  outlines.addEventListener("change", () => viewer.classList.toggle("plain", !outlines.checked));
}
