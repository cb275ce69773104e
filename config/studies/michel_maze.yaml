question: Does the layout of the first cells matter, or the length of a trial?
experiment: michel_maze
seeds: 30
variants:
  body: {growth.layout: body}
  rows: {growth.layout: rows}
  far rows: {growth.layout: far_rows}
  # The paper's trials last "a few seconds", and the experiment's a minute.
  body, 5 s: {growth.layout: body, steps: 50}
measures: [fitness, held_out_laps, held_out_contact_free, links, hidden]
