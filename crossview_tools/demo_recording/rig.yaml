fps: 10.0
cameras:
  drone:
    role: top
    video: drone.mp4
  body1:
    role: body
    hfov_deg: 98
    video: body1.mp4
  body2:
    role: body
    hfov_deg: 86
    video: body2.mp4
  fixed1:
    role: fixed
    video: fixed1.mp4
