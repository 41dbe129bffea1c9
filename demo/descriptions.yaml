# Sentences about the demo's classes, for the VDT methods. Edit them freely.
written_by: a language model (Claude), from the class names and Fashion-MNIST's published description
form: sentences
classes:
  ankle boot:
    outline: Seen from the side, it is an L shape, tall at the back and low at the toe.
    length: Its shaft ends just above the ankle.
    opening: It has a narrow opening at the top, often with a zip or laces.
    surface: Smooth leather or suede covers the whole foot.
    detail: It stands on a thick sole with a block heel.
    picture: It is a small grey product shot on a black background.
  bag:
    outline: It is a wide rectangle or trapezoid with no sleeves or legs.
    length: It is about as wide as it is tall.
    opening: It closes at the top with a zip, a clasp or a flap.
    surface: It is made of leather or canvas, plain or patterned.
    detail: A looped handle or a thin strap rises above it.
    picture: It is a small grey product shot on a black background.
  coat:
    outline: It is a bulky jacket with long sleeves hanging at its sides.
    length: It reaches the hips or the thighs.
    opening: A zip or a row of large buttons runs down the whole front.
    surface: Its cloth is thick, padded or quilted.
    detail: It has a hood or a high collar, and pockets.
    picture: It is a small grey product shot on a black background.
  dress:
    outline: It is tall and narrow, fitted at the waist and wider at the hem.
    length: It runs in one piece from the shoulders to the knees or lower.
    opening: It has a round or V-shaped neckline.
    surface: Its cloth is light and flowing, often printed.
    detail: It is sleeveless or has short sleeves, above a skirt.
    picture: It is a small grey product shot on a black background.
  pullover:
    outline: It is a boxy sweater with long sleeves.
    length: It ends at the waist in a ribbed hem.
    opening: It has a round neck and a closed front without buttons.
    surface: It is knitted or made of sweatshirt fleece.
    detail: It has snug cuffs, and sometimes stripes or a print on the chest.
    picture: It is a small grey product shot on a black background.
  sandal:
    outline: Seen from the side, it is a thin sole with gaps above it.
    length: It is flat, or raised on a wedge or a slim heel.
    opening: It is open at the toes and the heel.
    surface: It is made of a few thin straps.
    detail: A strap with a buckle goes round the ankle.
    picture: It is a small grey product shot on a black background.
  shirt:
    outline: It is a straight-cut top, usually with long sleeves.
    length: It ends at the hips in a curved hem.
    opening: Small buttons run down the front from a folded collar.
    surface: Its cloth is thin woven cotton, plain, checked or striped.
    detail: It has buttoned cuffs, and often a chest pocket.
    picture: It is a small grey product shot on a black background.
  sneaker:
    outline: Seen from the side, it is a long, low shoe with a rounded toe.
    length: It is cut below the ankle.
    opening: Laces close it over the instep.
    surface: It is made of canvas, mesh or leather panels.
    detail: It has a flat rubber sole, and often stripes on the side.
    picture: It is a small grey product shot on a black background.
  t-shirt:
    outline: It is a T-shaped top with short sleeves.
    length: It ends at the hips in a straight hem.
    opening: It has a round neck, with no collar and no buttons.
    surface: It is made of soft cotton jersey.
    detail: It often has a logo or a picture printed on the chest.
    picture: It is a small grey product shot on a black background.
  trouser:
    outline: It is two long, narrow legs side by side, joined at the top.
    length: It runs from the waist to the ankles.
    opening: It has a waistband and a fly.
    surface: It is made of denim or plain woven cloth.
    detail: A dark gap shows between the legs.
    picture: It is a small grey product shot on a black background.
