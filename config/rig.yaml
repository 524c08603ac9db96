# An example rig for live cameras or a bag. docs/formats.md describes every key.
cameras:
  drone: {role: top, topic: /drone/image_raw/compressed}
  body1: {role: body, topic: /body1/image_raw/compressed, hfov_deg: 90}
  body2: {role: body, topic: /body2/image_raw/compressed, hfov_deg: 90}
  gate: {role: fixed, topic: /gate/image_raw}
