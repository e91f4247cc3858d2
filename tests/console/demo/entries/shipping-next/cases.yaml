- { name: a parcel at home, input: { country: DE, grams: 900 }, output: { cents: 610 } }
- name: the carrier prices a parcel abroad
  input: { country: NO, grams: 400 }
  mocks: { http: [{ url: "https://rates.carrier.example/NO?grams=400", json: { cents: 1140, days: 4 } }] }
  output: { cents: 1140, days: 4 }
