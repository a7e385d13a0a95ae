name: Results from my GPU
description: Send in the file that `foldcheck card` or card.html saved.
title: "Results: "
body:
  - type: textarea
    id: file
    attributes:
      label: The file
      description: Drag it here as it is. Its name has `foldcheck-` in it, and ends in `.tar.gz` or `.json`.
    validations:
      required: true
  - type: input
    id: gpu
    attributes:
      label: Your GPU
      description: The name on its box, since a browser often tells only the family.
      placeholder: Radeon RX 7800 XT
  - type: textarea
    id: notes
    attributes:
      label: Did anything go wrong?
      description: Such as a flickering screen, an error, or a step that was hard to follow.
  - type: checkboxes
    id: consent
    attributes:
      label: Publishing
      options:
        - label: These results may be published in the survey, under the project's licences.
          required: true
