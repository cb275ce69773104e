question: Does the layout of the first cells matter?
experiment: michel_maze
seeds: 30
variants:
  body: {growth.layout: body}
  rows: {growth.layout: rows}
  far rows: {growth.layout: far_rows}
measures: [fitness, held_out_laps, held_out_contact_free, links, hidden]
