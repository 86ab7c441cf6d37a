// Play: walks through the whole model's stages, with one sentence for each.

const PLAY_MILLISECONDS = 6000; // for each stage

// Adds the buttons and the sentence to `bar`. `follow` must be given each new layout and drawing.
function addPlayer(bar, data, onPlay) {
  let layout, drawing, timer;
  let step = -1; // the stage that is explained, or -1 for none

  const play = bar.appendChild(button("mrc-play", "", () => (timer ? pause() : start())));
  const steppers = [
    addStepper("‹", say("Previous stage"), () => step - 1),
    addStepper("›", say("Next stage"), () => step + 1),
    addStepper("×", say("Stop"), () => -1),
  ];
  const sentence = bar.appendChild(element("p", "mrc-says"));
  sentence.setAttribute("aria-live", "polite");
  const touching = matchMedia("(hover: none)").matches;
  const hint = touching ? say("Tap a word, a cell or a stage's title.") : say("Point at a cell, or click a word or a stage.");

  function addStepper(sign, name, wanted) {
    const stepper = button("mrc-step-by", sign, () => {
      pause();
      goTo(wanted());
    });
    stepper.setAttribute("aria-label", name);
    return bar.appendChild(stepper);
  }

  function goTo(wanted) {
    const stages = [...new Set(layout.items.map((item) => item.stage).filter(Boolean))];
    const stage = stages[wanted];
    step = stage ? wanted : -1;
    for (const stepper of steppers) stepper.hidden = !stage;
    if (!stage) {
      pause();
      drawing.emphasise(data.outline ? [] : (data.focusStages ?? []));
      sentence.replaceChildren(data.idea, element("span", "mrc-hint", hint));
      return;
    }
    drawing.emphasise([stage.name, stage.above?.name]);
    sentence.replaceChildren(element("b", "", `${step + 1}/${stages.length} ${stage.title} `), stage.says);
    if (layout.bands.length > 1) drawing.groups.get(stage.name).scrollIntoView({ block: "center" });
  }

  function start() {
    timer = setInterval(() => goTo(step + 1), PLAY_MILLISECONDS);
    play.textContent = `❚❚ ${say("Pause")}`;
    onPlay();
    goTo(Math.max(step, 0));
  }

  function pause() {
    timer = clearInterval(timer);
    play.textContent = `▶ ${say("Play")}`;
  }

  function follow(newLayout, newDrawing) {
    [layout, drawing] = [newLayout, newDrawing];
    goTo(step);
  }
  return { follow, pause };
}
