# A preset has a `value`, or a `file` to download: its source, its name and its SHA-256.
sources:
  # OpenAI's ImageNet class names and templates (Radford et al. 2021), as CLIP_benchmark keeps them. MIT licence.
  clip_benchmark: https://raw.githubusercontent.com/LAION-AI/CLIP_benchmark/48de38c1689fa6d8b4dd53e3370c669c3bb18117/clip_benchmark/datasets
  # The sentences that GPT-4 wrote for the VDT paper (Maniparambil et al. 2023). MIT licence.
  vdt: https://raw.githubusercontent.com/mayug/VDT-Adapter/acece943215deb73545bfa3d005e5de5f5cfec9b/gpt4_data

# `folders` is what the class folders are named for. `subset` is a column of imagenet.csv, which lists the classes
# of ILSVRC 2012 (Russakovsky et al. 2015) in order, and marks those of ImageNet-R and -A (Hendrycks et al. 2021).
classes:
  imagenet:
    file: &names [clip_benchmark, en_classnames.json, 73d279021a4bc88059884d01fae66c35ec33793ede8bc9ae54c46632625c4993]
    folders: wnid
  imagenet-v2: {file: *names, folders: index}
  imagenet-r: {file: *names, folders: wnid, subset: r}
  imagenet-a: {file: *names, folders: wnid, subset: a}
  imagenet-sketch: {file: *names, folders: wnid}
  # EuroSAT's own folders (Helber et al. 2019), by CoOp's names.
  eurosat:
    value:
      - {id: AnnualCrop, name: annual crop land}
      - {id: Forest, name: forest}
      - {id: HerbaceousVegetation, name: herbaceous vegetation land}
      - {id: Highway, name: highway or road}
      - {id: Industrial, name: industrial buildings}
      - {id: Pasture, name: pasture land}
      - {id: PermanentCrop, name: permanent crop land}
      - {id: Residential, name: residential buildings}
      - {id: River, name: river}
      - {id: SeaLake, name: sea or lake}

# `only` picks templates by their place in the list, from 0. vdt/ has the baseline of each of that paper's datasets.
templates:
  openai:
    file: &templates [clip_benchmark, en_zeroshot_classification_templates.json, b78cc883ce1d6aefd304f180046ee25e778d627e099222fbcc57f01657c53c31]
  openai7: {file: *templates, only: [73, 7, 44, 69, 35, 67, 64]}
  vdt/imagenet: {value: ["a photo of a {}."]}
  vdt/caltech-101: {value: ["a photo of a {}."]}
  vdt/oxford_pets: {value: ["a photo of a {}, a type of pet."]}
  vdt/stanford_cars: {value: ["a photo of a {}."]}
  vdt/oxford_flowers: {value: ["a photo of a {}, a type of flower."]}
  vdt/food-101: {value: ["a photo of {}, a type of food."]}
  vdt/fgvc_aircraft: {value: ["a photo of a {}, a type of aircraft."]}
  vdt/sun397: {value: ["a photo of a {}."]}
  vdt/dtd: {value: ["{} texture."]}
  vdt/eurosat: {value: ["a centered satellite photo of {}."]}
  vdt/ucf101: {value: ["a photo of a person doing {}."]}
  vdt/cub: {value: ["a photo of {}, a type of bird."]}

descriptions:
  vdt/imagenet: {file: [vdt, imagenet.pt, 329c0e963790549138486d4af85cdac0ef9595dda371de00d8e33f95430fa834]}
  vdt/caltech-101: {file: [vdt, caltech-101.pt, a1f3ca085f95d101e582e21bc8b70f23e691a398f193ef6da6e862c721995422]}
  vdt/oxford_pets: {file: [vdt, oxford_pets.pt, cb2be4f1ec95d944458e6be3fb6363320fb737bc2eb9049912a1bb73a869da94]}
  vdt/stanford_cars: {file: [vdt, stanford_cars.pt, cb810d12e669185d690fa13ddf8be8520cbede17bfbcf1f676b03865d589c134]}
  vdt/oxford_flowers: {file: [vdt, oxford_flowers.pt, 3035442bb7630710aa9f47050bf992a1640896a141532db170edbcbf9d6dca92]}
  vdt/food-101: {file: [vdt, food-101.pt, 2ebaf02e4a80df89187f9b98f573840b2e26b6eb4633a318dc6e2dfebe2c70ec]}
  vdt/fgvc_aircraft: {file: [vdt, fgvc_aircraft.pt, 961f96c2f42566e098b33e90045ca2714d589764fcfa1782514faba53af3ebe1]}
  vdt/sun397: {file: [vdt, sun397.pt, 9dc74078758b2d8437ebdbf57d55de3eb17c3cfa889625e1436e6beb687cc07c]}
  vdt/dtd: {file: [vdt, dtd.pt, 379fe1596d424d0dc2897a188411be9031a31401d102aa10d5eb7b354af1a15b]}
  vdt/eurosat: {file: [vdt, eurosat.pt, 9ce6cbfc053ea1a418592ffb7e3f1afb4ab03f472a844cac607212a2990b90a3]}
  vdt/ucf101: {file: [vdt, ucf101.pt, 9dd59ca355747f20ea2d1fd30d90b5cb6fcdae890e90012e0c0e6a619555b6e8]}
  vdt/cub: {file: [vdt, cub.pt, e10dcecb0dba3b7b2b0f7d1489a986f4eb676ccef6a2b986b4fcf391850cc05b]}

new_classes:
  # The 50 unseen classes of CUB in the zero-shot literature, by their numbers from 1.
  vdt/cub:
    value: [4, 12, 23, 26, 28, 31, 33, 43, 45, 49, 52, 55, 70, 72, 77, 84, 87, 91, 94, 97, 98, 103, 104, 111, 113,
      119, 123, 124, 127, 130, 132, 136, 138, 139, 143, 148, 156, 157, 161, 163, 164, 165, 168, 169, 173, 180, 188, 190, 191, 200]
