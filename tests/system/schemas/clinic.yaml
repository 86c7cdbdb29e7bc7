rules:
  - table: patient
    where: region = 'north' OR region = 'hush in a rule'
  - {from: patient, to: visit}
  - {from: patient, to: letter}
masks:
  - table: patient
    set:
      - {column: email, to: "md5('hush key' || patient.email)"}
      - {column: name, to: "'P' || age"}
      - {column: photo, to: NULL}
    keep: [region, age, doctor, scan, badge]
  - table: visit
    set:
      - {column: patient, to: "md5('hush key' || visit.patient)"}
      - {column: note, to: length(note)}
    keep: [id, year]
  - table: letter
    set:
      - {column: patient, to: "md5('hush key' || patient)"}
      - {column: body, to: "'...'"}
      - {column: phone, to: NULL}
  - table: doctor
    keep: all
